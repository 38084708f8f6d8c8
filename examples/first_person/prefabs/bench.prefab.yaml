format: 1
entities:
  - name: Bench
    transform: {}
    body: {type: static, shape: box}
    children:
      - {name: Seat, transform: {position: [0, 0.46, 0], scale: [1.9, 0.14, 0.6]}, mesh: {material: {color: "#8a2f24", roughness: 0.45}}}
      - {name: Leg, transform: {position: [-0.8, 0.2, 0], scale: [0.06, 0.4, 0.54]}, mesh: {material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
      - {name: Leg, transform: {position: [0.8, 0.2, 0], scale: [0.06, 0.4, 0.54]}, mesh: {material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
