# A scout uncovers an island at night. Run `footlight run examples/fog_of_war`, then save any file.
format: 1
environment:
  background: [0.02, 0.03, 0.08]
  ambient: [0.42, 0.46, 0.62]
  inputs:
    map: [-8, -8, 16, 16]        # the corner (x, z) and the size of the land that the fog covers
entities:
  - name: Camera
    transform: {position: [0, 7.5, 14]}
    camera: {fov: 42, target: [0, 0.2, 0], pipeline: forward_postprocess, effects: [fog_of_war]}
  - name: Moon
    transform: {}
    light: {type: directional, direction: [2, -3, -1.5], color: [0.75, 0.82, 1], intensity: 0.7}
  - name: Stars
    transform: {scale: 400}
    mesh: {source: "builtin:sphere", material: materials/starfield.material.json}
  - name: Island
    transform: {}
    mesh: entities/island.entity.json
  - name: Cottage
    transform: {position: [-2, 0, 1]}
    mesh: entities/cottage.entity.json
    children:
      - name: Doorlight
        transform: {position: [0, 0.7, 2.4]}
        light: {type: point, color: [1, 0.7, 0.35], range: 4, intensity: 0.5}
      - name: Sight
        transform: {position: [1.5, 0, 0.5], scale: 11}
        mesh: {source: "builtin:plane", material: materials/sight.material.json}
  - name: Planned cottage
    transform: {position: [1.2, 0, 1.8], rotation: [0, -30, 0]}
    mesh: {source: entities/cottage.entity.json, material: materials/ghost.material.json}
    scripts: [{path: village.py, class: Blueprint}]
  - name: Scout
    transform: {position: [3, 0, 4]}
    mesh: entities/scout.entity.json
    scripts: [{path: village.py, class: Scout}]
    children:
      - name: Lantern
        transform: {position: [0.5, 1.2, -0.6]}
        light: {type: point, color: [1, 0.7, 0.35], range: 3.5}
      - name: Sight
        transform: {scale: 6}
        mesh: {source: "builtin:plane", material: materials/sight.material.json}
