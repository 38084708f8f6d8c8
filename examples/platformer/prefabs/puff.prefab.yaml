format: 1
entities:
  - name: Puff
    transform: {}
    particles: {texture: speck.png, count: 8, spread: 80, speed: [2, 4], gravity: [0, -9, 0], size: [0.12, 0.2], lifetime: [0.2, 0.4], color: "#fffaf0", destroy_at_end: true}
