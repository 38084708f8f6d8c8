format: 1
entities:
  - {name: Floor, transform: {position: [0, -0.15, 0], scale: [8, 0.3, 8]}, mesh: {material: {texture: marble.jpg, tiling: 4, roughness: 0.16}}, body: static}
  - {name: Ceiling, transform: {position: [-3, 4.55, 0], scale: [2, 0.3, 8]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Ceiling, transform: {position: [3, 4.55, 0], scale: [2, 0.3, 8]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Ceiling, transform: {position: [0, 4.55, -3], scale: [4, 0.3, 2]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Ceiling, transform: {position: [0, 4.55, 3], scale: [4, 0.3, 2]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Glazing bar, transform: {position: [-1, 4.6, 0], scale: [0.07, 0.12, 4]}, mesh: {material: {color: "#23262b", roughness: 0.45}}}
  - {name: Glazing bar, transform: {position: [0, 4.6, 0], scale: [0.07, 0.12, 4]}, mesh: {material: {color: "#23262b", roughness: 0.45}}}
  - {name: Glazing bar, transform: {position: [1, 4.6, 0], scale: [0.07, 0.12, 4]}, mesh: {material: {color: "#23262b", roughness: 0.45}}}
  - {name: Glazing bar, transform: {position: [0, 4.6, -1], scale: [4, 0.1, 0.07]}, mesh: {material: {color: "#23262b", roughness: 0.45}}}
  - {name: Glazing bar, transform: {position: [0, 4.6, 0], scale: [4, 0.1, 0.07]}, mesh: {material: {color: "#23262b", roughness: 0.45}}}
  - {name: Glazing bar, transform: {position: [0, 4.6, 1], scale: [4, 0.1, 0.07]}, mesh: {material: {color: "#23262b", roughness: 0.45}}}
  - {name: Rod, transform: {position: [0, 4.15, 0], scale: [0.03, 0.9, 0.03]}, mesh: {source: "builtin:cylinder", material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
  - {name: Globe, transform: {position: [0, 3.5, 0], scale: 0.45}, mesh: {source: "builtin:sphere", material: {color: "#fff1dc", emissive: "#ffecd0", emissive_strength: 2}}}
  - {name: Lamp, transform: {position: [0, 3.5, 0]}, light: {color: "#fff1e0", intensity: 0.5, range: 8}}
