format: 1
entities:
  - transform: {position: [0, 0.22, 0], scale: [21.2, 0.44, 0.6]}
    mesh: {material: {color: "#fff1e6"}}
    body: {type: static, bounce: 0.7, size: [1, 8, 1]}
  - transform: {position: [0, 0.26, 0], scale: [21.24, 0.08, 0.64]}
    mesh: {cast_shadows: false, material: {color: black, emissive: "#ff5fa2", emissive_strength: 2.5}}
