format: 1
entities:
  - name: Lantern
    transform: {}
    body: {type: trigger, shape: cylinder, size: [3, 2, 3], center: [0, 1, 0]}
    scripts: [{path: scripts/lantern.py, properties: {cost: 3}}]
    children:
      - {transform: {}, mesh: lantern.glb, body: {type: static, shape: cylinder, size: [0.9, 2.2, 0.9]}}
      - name: Flame
        transform: {position: [0, 1.42, 0], scale: [0.56, 0.52, 0.56], visible: false}
        mesh: {source: "builtin:cylinder", material: flame.material.json, cast_shadows: false}
        light: {color: "#ff8438", intensity: 0, range: 6}
