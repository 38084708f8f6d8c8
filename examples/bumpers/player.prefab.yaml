# A kart, the camera that follows it, and that camera's interface.
format: 1
entities:
  - name: Kart
    id: 1
    transform: {}
    body: {type: dynamic, shape: cylinder, size: [1.5, 0.6, 1.5], center: [0, 0.4, 0], friction: 0, bounce: 0.9, lock_rotation: [x, z], lock_position: [y]}
    scripts: [{path: bumpers.py, class: Kart}]
    children:
      - {transform: {position: [0, 0.2, 0], scale: [1.55, 0.24, 1.55]}, mesh: {source: "builtin:cylinder", color: "#25213a"}}
      - {name: Paint, transform: {position: [0, 0.36, 0], scale: [1.35, 0.7, 1.45]}, mesh: {source: "builtin:sphere", material: {roughness: 0.25}}}
      - {transform: {position: [0, 0.86, 0.08], scale: 0.58}, mesh: {source: "builtin:sphere", material: {roughness: 0.3}}}
      - {transform: {position: [0, 0.89, -0.04], scale: [0.48, 0.3, 0.44]}, mesh: {source: "builtin:sphere", color: "#25213a", material: {roughness: 0.1}}}
      - {name: Paint, transform: {position: [0, 0.74, 0.66], rotation: [-14, 0, 0], scale: [1, 0.06, 0.26]}, mesh: {}}
      - {transform: {position: [-0.3, 0.46, -0.58], scale: 0.18}, mesh: {source: "builtin:sphere", material: {emissive: "#fff4d0", emissive_strength: 4}}}
      - {transform: {position: [0.3, 0.46, -0.58], scale: 0.18}, mesh: {source: "builtin:sphere", material: {emissive: "#fff4d0", emissive_strength: 4}}}
      # Only the map's camera has this layer.
      - {name: Paint, transform: {position: [0, 8, 0], scale: 2}, mesh: {source: "builtin:sphere", layer: markers, cast_shadows: false, material: {shading: unlit}}}
      - {transform: {position: [0, 9, -0.55], scale: 0.7}, mesh: {source: "builtin:sphere", layer: markers, cast_shadows: false, material: {shading: unlit}}}
  - name: Eye
    transform: {}
    camera: {fov: 55, viewport: [0, 0, 0.5, 0.5], effects: [bloom]}
    follow: {target: {entity: 1}, turn: true, offset: [0, 2.6, 4.6], aim: [0, 1.3, 0], lag: 0.2}
    children:
      - name: Card
        transform: {}
        panel: {color: "#1d1838d0", layout: row, padding: 9, radius: 10, border: 2, margin: 12}
        children:
          - {name: Name, transform: {}, text: {size: 22, bold: true}}
          - {name: Score, transform: {}, text: {size: 22}}
      - {name: Verdict, transform: {}, text: {size: 16vh, bold: true, outline: 3}}
