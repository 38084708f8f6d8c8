format: 1
entities:
  - {name: Left, transform: {position: [-2.5, 2.7, 0.075], scale: [3, 3.4, 0.15]}, mesh: {material: {roughness: 0.9}}, body: static}
  - {name: Right, transform: {position: [2.5, 2.7, 0.075], scale: [3, 3.4, 0.15]}, mesh: {material: {roughness: 0.9}}, body: static}
  - {name: Top, transform: {position: [0, 3.6, 0.075], scale: [2, 1.6, 0.15]}, mesh: {material: {roughness: 0.9}}, body: static}
  - {name: Dado, transform: {position: [-2.5, 0.5, 0.09], scale: [3, 1, 0.18]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}, body: static}
  - {name: Rail, transform: {position: [-2.5, 1.02, 0.11], scale: [3, 0.06, 0.22]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Skirting, transform: {position: [-2.5, 0.09, 0.105], scale: [3, 0.18, 0.21]}, mesh: {material: {color: "#23262b", roughness: 0.45}}}
  - {name: Dado, transform: {position: [2.5, 0.5, 0.09], scale: [3, 1, 0.18]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}, body: static}
  - {name: Rail, transform: {position: [2.5, 1.02, 0.11], scale: [3, 0.06, 0.22]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Skirting, transform: {position: [2.5, 0.09, 0.105], scale: [3, 0.18, 0.21]}, mesh: {material: {color: "#23262b", roughness: 0.45}}}
  - {name: Cornice, transform: {position: [0, 4.26, 0.14], scale: [8, 0.28, 0.28]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Jamb, transform: {position: [-1.1, 1.4, 0.12], scale: [0.22, 2.8, 0.24]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Jamb, transform: {position: [1.1, 1.4, 0.12], scale: [0.22, 2.8, 0.24]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Lintel, transform: {position: [0, 2.92, 0.135], scale: [2.6, 0.26, 0.27]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
