"""Values and mechanisms that know nothing of files, scenes or GL."""
