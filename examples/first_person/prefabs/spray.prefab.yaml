format: 1
entities:
  - name: Spray
    transform: {}
    particles: {count: 24, spread: 70, speed: [1, 3], lifetime: [0.2, 0.5], size: [0.03, 0.07], gravity: [0, -9, 0], blend: alpha, destroy_at_end: true}
