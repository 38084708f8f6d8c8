format: 1
entities:
  - {name: Pot, transform: {position: [0, 0.3, 0], scale: [0.55, 0.6, 0.55]}, mesh: {source: "builtin:cylinder", material: {color: "#23262b", roughness: 0.45}}, body: static}
  - {name: Stem, transform: {position: [0, 1.1, 0], scale: [0.05, 1, 0.05]}, mesh: {source: "builtin:cylinder", material: {color: "#4e2e1c", roughness: 0.4}}}
  - {name: Leaves, transform: {position: [0, 1.15, 0], scale: 0.75}, mesh: {source: "builtin:sphere", material: {color: "#3d6b35", roughness: 0.8}}, body: static}
  - {name: Leaves, transform: {position: [0, 1.75, 0], scale: 0.5}, mesh: {source: "builtin:sphere", material: {color: "#3d6b35", roughness: 0.8}}, body: static}
