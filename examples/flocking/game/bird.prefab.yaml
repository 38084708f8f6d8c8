format: 1
entities:
  - name: Bird
    transform: {}
    mesh:
      source:
        positions: [[0, 0, -0.3], [0, 0, 0.15], [0.4, 0.12, 0.25], [0, 0, -0.3], [-0.4, 0.12, 0.25], [0, 0, 0.15]]
      material: {color: "#2b2d42", two_sided: true}
    boid: {}
