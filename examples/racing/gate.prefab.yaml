# Cars drive through it along its -Z.
format: 1
entities:
  - {name: Opening, transform: {position: [0, 4, 0]}, body: {type: trigger, size: [26, 12, 1]}}
  - {name: Pillar, transform: {position: [-9, 3, 0], scale: [0.7, 8, 0.7]}, mesh: {source: "builtin:cylinder", color: "#f2efe6"}, body: static}
  - {name: Pillar, transform: {position: [9, 3, 0], scale: [0.7, 8, 0.7]}, mesh: {source: "builtin:cylinder", color: "#f2efe6"}, body: static}
  - {name: Banner, transform: {position: [0, 6.6, 0], scale: [19.2, 1.7, 0.8]}, mesh: {material: {color: "#ffb81e", emissive: "#7a5200"}}}
  - {name: Words, transform: {position: [0, 6.6, 0.4]}, text3d: {text: CHECKPOINT, size: 1.3, color: "#22283a", outline: 0.035, outline_color: "#22283a"}}
