format: 1
entities:
  - transform: {position: [0, 0.55, 0], scale: 1.1}
    mesh: {source: "builtin:cylinder", material: {color: "#fff1e6"}}
    body: {type: static, bounce: 1}
  - transform: {position: [0, 1.1, 0], scale: [1.6, 0.8, 1.6]}
    mesh: {source: "builtin:sphere", material: {color: "#ff5fa2", roughness: 0.25}}
  - transform: {position: [0, 0.3, 0], scale: [1.2, 0.1, 1.2]}
    mesh: {source: "builtin:cylinder", material: {color: black, emissive: "#5ff2ff", emissive_strength: 2.5}}
