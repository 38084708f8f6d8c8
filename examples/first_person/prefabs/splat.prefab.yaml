format: 1
entities:
  - {name: Splat, transform: {}, decal: {texture: splat.png, size: 1.1, depth: 0.5, roughness: 0.25, lifetime: 90}}
