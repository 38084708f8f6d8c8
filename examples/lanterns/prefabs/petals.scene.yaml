format: 1
entities:
  - name: Petals
    transform: {position: [0, 2.9, 0]}
    particles:
      rate: 7
      warm_up: 4
      lifetime: 5
      shape: sphere
      extent: 2.5
      direction: [1, -0.4, 0.2]
      speed: [0.5, 1]
      gravity: [0, -0.1, 0]
      size: [0.12, 0.18]
      color: "#ffc2dc"
