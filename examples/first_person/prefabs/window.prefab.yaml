format: 1
entities:
  - {name: Left, transform: {position: [-3.05, 2.7, 0.075], scale: [1.9, 3.4, 0.15]}, mesh: {material: {roughness: 0.9}}, body: static}
  - {name: Right, transform: {position: [3.05, 2.7, 0.075], scale: [1.9, 3.4, 0.15]}, mesh: {material: {roughness: 0.9}}, body: static}
  - {name: Top, transform: {position: [0, 4.05, 0.075], scale: [4.2, 0.7, 0.15]}, mesh: {material: {roughness: 0.9}}, body: static}
  - {name: Dado, transform: {position: [0, 0.5, 0.09], scale: [8, 1, 0.18]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}, body: static}
  - {name: Rail, transform: {position: [0, 1.02, 0.11], scale: [8, 0.06, 0.22]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Skirting, transform: {position: [0, 0.09, 0.105], scale: [8, 0.18, 0.21]}, mesh: {material: {color: "#23262b", roughness: 0.45}}}
  - {name: Cornice, transform: {position: [0, 4.26, 0.14], scale: [8, 0.28, 0.28]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Pane, transform: {position: [0, 2.35, 0.08], scale: [4.2, 2.7, 0.02]}, mesh: {material: {color: "#cfe6ff14", roughness: 0.05}}, body: static}
  - {name: Mullion, transform: {position: [-2.1, 2.35, 0.08], scale: [0.1, 2.7, 0.18]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Mullion, transform: {position: [-1.05, 2.35, 0.08], scale: [0.06, 2.7, 0.08]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Mullion, transform: {position: [0, 2.35, 0.08], scale: [0.06, 2.7, 0.08]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Mullion, transform: {position: [1.05, 2.35, 0.08], scale: [0.06, 2.7, 0.08]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Mullion, transform: {position: [2.1, 2.35, 0.08], scale: [0.1, 2.7, 0.18]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Transom, transform: {position: [0, 1.95, 0.08], scale: [4.2, 0.06, 0.07]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Transom, transform: {position: [0, 2.85, 0.08], scale: [4.2, 0.06, 0.07]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Transom, transform: {position: [0, 3.7, 0.08], scale: [4.2, 0.06, 0.17]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
