format: 1
entities:
  - {name: Frame, transform: {position: [0, 2.45, 0.18], scale: [2.6, 1.8, 0.07]}, mesh: {material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
  - {name: Canvas, transform: {position: [0, 2.45, 0.22], scale: [2.4, 1.6, 1]}, mesh: {source: "builtin:quad", material: {texture: hills.jpg, roughness: 0.8}}}
