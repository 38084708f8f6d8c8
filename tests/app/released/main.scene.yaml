format: 1
environment: {background: [0.1, 0.2, 0.3]}
entities:
  - name: Eye
    id: 10
    transform: {position: [0, 3, 8]}
    camera: {target: [0, 0, 0]}
  - name: Walker
    id: 11
    transform: {}
    mesh: {source: "builtin:capsule"}
    scripts:
      - {path: walker.py, properties: {speed: 2.5, goal: {entity: 9}}}
  - name: Porte é
    id: 9
    transform: {position: [4, 0, 0], rotation: [0, 30, 0]}
    mesh: {}
    body: {type: static}
    children:
      - name: Lamp
        id: 12
        transform: {}
        prefab: {source: lamp.prefab.yaml}
  - name: Score
    id: 13
    text: {text: "Score: 0"}
