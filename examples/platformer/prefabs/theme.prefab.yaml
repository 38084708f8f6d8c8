format: 1
entities:
  - name: Theme
    theme: {reference_size: [320, 180], whole_scale: true, font: font.ttf, size: 8, radius: 0}
