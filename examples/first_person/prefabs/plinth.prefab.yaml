format: 1
entities:
  - {name: Column, transform: {position: [0, 0.5, 0], scale: [0.55, 1, 0.55]}, mesh: {material: {color: "#d8d2c4", roughness: 0.4}}, body: static}
  - {name: Base, transform: {position: [0, 0.06, 0], scale: [0.7, 0.12, 0.7]}, mesh: {material: {color: "#d8d2c4", roughness: 0.4}}}
  - {name: Cap, transform: {position: [0, 1.02, 0], scale: [0.68, 0.06, 0.68]}, mesh: {material: {color: "#d8d2c4", roughness: 0.4}}}
