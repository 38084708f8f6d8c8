format: 1
entities:
  - name: Sentry
    transform: {position: [0, 0.85, 0]}
    body: {type: character, size: [0.86, 1.7, 0.86], layer: sentries}
    nav_agent: {face: "-z", speed: 1.2}
    scripts: [{path: museum.py, class: Sentry}]
    children:
      - {name: Wheel, transform: {position: [0, -0.6, 0], scale: 0.5}, mesh: {source: "builtin:sphere", material: {color: "#3a4048", metallic: 0.6, roughness: 0.35}}}
      - {name: Hull, transform: {position: [0, -0.08, 0], scale: [0.66, 0.48, 0.6]}, mesh: {source: "builtin:capsule", material: {color: "#f2f2ee", roughness: 0.25}}}
      - {name: Belt, transform: {position: [0, -0.2, 0], scale: [0.68, 0.07, 0.62]}, mesh: {source: "builtin:cylinder", material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
      - {name: Arm, transform: {position: [-0.36, -0.02, -0.04], rotation: [18, 0, -4.32], scale: [0.15, 0.27, 0.17]}, mesh: {source: "builtin:capsule", material: {color: "#3a4048", metallic: 0.6, roughness: 0.35}}}
      - {name: Arm, transform: {position: [0.36, -0.02, -0.04], rotation: [18, 0, 4.32], scale: [0.15, 0.27, 0.17]}, mesh: {source: "builtin:capsule", material: {color: "#3a4048", metallic: 0.6, roughness: 0.35}}}
      - {name: Head, transform: {position: [0, 0.58, 0], scale: [0.54, 0.44, 0.5]}, mesh: {source: "builtin:sphere", material: {color: "#f2f2ee", roughness: 0.25}}}
      - {name: Visor, transform: {position: [0, 0.58, -0.09], scale: [0.45, 0.26, 0.37]}, mesh: {source: "builtin:sphere", material: {color: "#0c0d10", roughness: 0.15}}}
      - {name: Cap, transform: {position: [0, 0.79, 0], scale: [0.4, 0.1, 0.4]}, mesh: {source: "builtin:cylinder", material: {color: "#1d2b4a"}}}
      - {name: Peak, transform: {position: [0, 0.745, -0.11], scale: [0.38, 0.02, 0.42]}, mesh: {source: "builtin:cylinder", material: {color: "#0c0d10", roughness: 0.15}}}
      - {name: Eye, transform: {position: [0, 0.58, -0.25], scale: [0.2, 0.06, 0.07]}, mesh: {source: "builtin:sphere", material: {color: black, emissive: "#ff3018", emissive_strength: 6}}}
