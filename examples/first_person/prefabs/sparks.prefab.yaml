format: 1
entities:
  - {name: Sparks, transform: {scale: 0.3}, particles: {source: "builtin:sparks", destroy_at_end: true}}
