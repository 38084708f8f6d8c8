format: 1
environment:
  sky_intensity: 0.75
  fog: {mode: linear, color: "#f7c3b0", start: 25, end: 130}
entities:
  - {name: Sun, transform: {}, light: {type: directional, direction: [0.7, -0.8, -0.25], color: "#ffe2c0", intensity: 1.1}}
  - name: Rules
    scripts: [{path: bumpers.py, class: Rules}]

  - name: Mirror
    transform: {position: [0, 2.6, -9.7], rotation: [8, 0, 0]}
    children:
      - name: Glass
        transform: {scale: [16, 4, 1]}
        mesh: {source: "builtin:quad", color: "#e8f4ff", cast_shadows: false, material: {shading: unlit, texture: {name: reflection}}}
        children:
          - {name: Reflection, transform: {}, camera: {mirror: true, output: {name: reflection, width: 1280, height: 320}}}
      - {transform: {position: [0, 2.1, 0], scale: [16.6, 0.3, 0.3]}, mesh: {material: {color: "#ffb347", emissive: "#a8601a"}}}
      - {transform: {position: [0, -2.1, 0], scale: [16.6, 0.3, 0.3]}, mesh: {material: {color: "#ffb347", emissive: "#a8601a"}}}
      - {transform: {position: [-8.15, 0, 0], scale: [0.3, 4, 0.3]}, mesh: {material: {color: "#ffb347", emissive: "#a8601a"}}}
      - {transform: {position: [8.15, 0, 0], scale: [0.3, 4, 0.3]}, mesh: {material: {color: "#ffb347", emissive: "#a8601a"}}}

  - name: Map camera
    transform: {position: [0, 20, 0], rotation: [-90, 0, 0]}
    camera: {size: 21.5, layers: [default, markers], output: {name: map, width: 320, height: 320}}
  - name: Map
    transform: {}
    panel: {color: "#1d1838", padding: 5, radius: 8, border_color: "#ffffff90"}
    children:
      - {transform: {}, picture: {source: {name: map}, height: 24vh}}

  - name: Arena
    transform: {}
    children:
      - {name: Sea, transform: {position: [0, -2.5, 0], scale: 400}, mesh: {source: "builtin:plane", cast_shadows: false, material: {color: "#2fa3bd", roughness: 0.3}}}
      - {name: Floor, transform: {position: [0, -1.5, 0], scale: [21, 3, 21]}, mesh: {material: {color: "#6a62b8", roughness: 0.5, hook: floor.glsl}}}
      - {transform: {position: [0, 0, -10.3]}, prefab: barrier.prefab.yaml}
      - {transform: {position: [0, 0, 10.3]}, prefab: barrier.prefab.yaml}
      - {transform: {position: [-10.3, 0, 0], rotation: [0, 90, 0]}, prefab: barrier.prefab.yaml}
      - {transform: {position: [10.3, 0, 0], rotation: [0, 90, 0]}, prefab: barrier.prefab.yaml}
      - {transform: {position: [-5, 0, -4]}, prefab: post.prefab.yaml}
      - {transform: {position: [5, 0, -4]}, prefab: post.prefab.yaml}
      - {transform: {position: [-5, 0, 5]}, prefab: post.prefab.yaml}
      - {transform: {position: [5, 0, 5]}, prefab: post.prefab.yaml}

  - {name: Across, transform: {}, picture: {color: "#1d1838", width: 100%, height: 4, order: -1}}
  - {name: Down, transform: {}, picture: {color: "#1d1838", width: 4, height: 100%, order: -1}}
