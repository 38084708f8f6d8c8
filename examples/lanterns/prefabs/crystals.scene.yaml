format: 1
entities:
  - name: Crystals
    transform: {}
    body: {type: static, shape: hull}
    children:
      - {transform: {rotation: [5, 0, -6]}, mesh: "crystal.xml#crystal"}
      - {transform: {position: [0.25, 0, 0.1], rotation: [8, 30, -32], scale: 0.65}, mesh: "crystal.xml#crystal"}
      - {transform: {position: [-0.2, 0, 0.2], rotation: [24, 0, 28], scale: 0.5}, mesh: "crystal.xml#crystal"}
      - {transform: {position: [0, 0.9, 0.3]}, light: {color: "#4fd2ff", intensity: 0.9, range: 3}}
