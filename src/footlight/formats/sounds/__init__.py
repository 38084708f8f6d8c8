"""WAV, Ogg Vorbis, MP3 and FLAC."""
