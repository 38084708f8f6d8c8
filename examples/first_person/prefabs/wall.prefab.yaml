format: 1
entities:
  - {name: Plaster, transform: {position: [0, 2.7, 0.075], scale: [8, 3.4, 0.15]}, mesh: {material: {roughness: 0.9}}, body: static}
  - {name: Dado, transform: {position: [0, 0.5, 0.09], scale: [8, 1, 0.18]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}, body: static}
  - {name: Rail, transform: {position: [0, 1.02, 0.11], scale: [8, 0.06, 0.22]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
  - {name: Skirting, transform: {position: [0, 0.09, 0.105], scale: [8, 0.18, 0.21]}, mesh: {material: {color: "#23262b", roughness: 0.45}}}
  - {name: Cornice, transform: {position: [0, 4.26, 0.14], scale: [8, 0.28, 0.28]}, mesh: {material: {color: "#eeebe4", roughness: 0.55}}}
