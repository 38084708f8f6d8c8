"""Image files: PNG, JPEG, TGA, BMP, GIF, WebP, DDS and Radiance HDR."""
