format: 1
environment: {exposure: 1.3, sky_intensity: 1.25}
entities:
  - {name: Sun, transform: {}, light: {type: directional, direction: [1, -0.6, -0.42], color: "#ffedd2", intensity: 1.5}}
  - {name: Lawn, transform: {position: [0, -0.55, -3], scale: [52, 1, 44]}, mesh: {material: {color: "#5d7444", roughness: 1}}, body: {type: static}}
  - name: Park
    transform: {}
    children:
      - {name: Hedge, transform: {position: [-25.5, 0.9, -3], scale: [1, 1.9, 44]}, mesh: {material: {color: "#3d6b35", roughness: 0.8}}}
      - {name: Hedge, transform: {position: [25.5, 0.9, -3], scale: [1, 1.9, 44]}, mesh: {material: {color: "#3d6b35", roughness: 0.8}}}
      - {name: Hedge, transform: {position: [0, 0.9, -24.5], scale: [50, 1.9, 1]}, mesh: {material: {color: "#3d6b35", roughness: 0.8}}}
      - {name: Hedge, transform: {position: [0, 0.9, 18.5], scale: [50, 1.9, 1]}, mesh: {material: {color: "#3d6b35", roughness: 0.8}}}
      - name: Tree
        transform: {position: [-23, -0.05, -5]}
        children:
          - {name: Trunk, transform: {position: [0, 1.2, 0], scale: [0.4, 2.4, 0.4]}, mesh: {source: "builtin:cylinder", material: {color: "#4e2e1c", roughness: 0.4}}}
          - {name: Crown, transform: {position: [0, 3.6, 0], scale: [3.2, 4, 3.2]}, mesh: {source: "builtin:sphere", material: {color: "#3d6b35", roughness: 0.8}}}
      - name: Tree
        transform: {position: [-22, -0.05, 4]}
        children:
          - {name: Trunk, transform: {position: [0, 1.2, 0], scale: [0.4, 2.4, 0.4]}, mesh: {source: "builtin:cylinder", material: {color: "#4e2e1c", roughness: 0.4}}}
          - {name: Crown, transform: {position: [0, 3.35, 0], scale: [2.8, 3.5, 2.8]}, mesh: {source: "builtin:sphere", material: {color: "#3d6b35", roughness: 0.8}}}
      - name: Tree
        transform: {position: [-23, -0.05, -14]}
        children:
          - {name: Trunk, transform: {position: [0, 1.2, 0], scale: [0.4, 2.4, 0.4]}, mesh: {source: "builtin:cylinder", material: {color: "#4e2e1c", roughness: 0.4}}}
          - {name: Crown, transform: {position: [0, 4.1, 0], scale: [4, 5, 4]}, mesh: {source: "builtin:sphere", material: {color: "#3d6b35", roughness: 0.8}}}
      - name: Tree
        transform: {position: [6, -0.05, -20]}
        children:
          - {name: Trunk, transform: {position: [0, 1.2, 0], scale: [0.4, 2.4, 0.4]}, mesh: {source: "builtin:cylinder", material: {color: "#4e2e1c", roughness: 0.4}}}
          - {name: Crown, transform: {position: [0, 4.1, 0], scale: [4, 5, 4]}, mesh: {source: "builtin:sphere", material: {color: "#3d6b35", roughness: 0.8}}}
      - name: Tree
        transform: {position: [13, -0.05, -21]}
        children:
          - {name: Trunk, transform: {position: [0, 1.2, 0], scale: [0.4, 2.4, 0.4]}, mesh: {source: "builtin:cylinder", material: {color: "#4e2e1c", roughness: 0.4}}}
          - {name: Crown, transform: {position: [0, 4.6, 0], scale: [4.8, 6, 4.8]}, mesh: {source: "builtin:sphere", material: {color: "#3d6b35", roughness: 0.8}}}
      - name: Tree
        transform: {position: [-5, -0.05, 15]}
        children:
          - {name: Trunk, transform: {position: [0, 1.2, 0], scale: [0.4, 2.4, 0.4]}, mesh: {source: "builtin:cylinder", material: {color: "#4e2e1c", roughness: 0.4}}}
          - {name: Crown, transform: {position: [0, 3.6, 0], scale: [3.2, 4, 3.2]}, mesh: {source: "builtin:sphere", material: {color: "#3d6b35", roughness: 0.8}}}
      - name: Tree
        transform: {position: [4, -0.05, 16]}
        children:
          - {name: Trunk, transform: {position: [0, 1.2, 0], scale: [0.4, 2.4, 0.4]}, mesh: {source: "builtin:cylinder", material: {color: "#4e2e1c", roughness: 0.4}}}
          - {name: Crown, transform: {position: [0, 4.1, 0], scale: [4, 5, 4]}, mesh: {source: "builtin:sphere", material: {color: "#3d6b35", roughness: 0.8}}}
      - name: Tree
        transform: {position: [11, -0.05, 14]}
        children:
          - {name: Trunk, transform: {position: [0, 1.2, 0], scale: [0.4, 2.4, 0.4]}, mesh: {source: "builtin:cylinder", material: {color: "#4e2e1c", roughness: 0.4}}}
          - {name: Crown, transform: {position: [0, 3.6, 0], scale: [3.2, 4, 3.2]}, mesh: {source: "builtin:sphere", material: {color: "#3d6b35", roughness: 0.8}}}
      - name: Tree
        transform: {position: [18, -0.05, 15]}
        children:
          - {name: Trunk, transform: {position: [0, 1.2, 0], scale: [0.4, 2.4, 0.4]}, mesh: {source: "builtin:cylinder", material: {color: "#4e2e1c", roughness: 0.4}}}
          - {name: Crown, transform: {position: [0, 4.1, 0], scale: [4, 5, 4]}, mesh: {source: "builtin:sphere", material: {color: "#3d6b35", roughness: 0.8}}}
  - name: Museum
    transform: {}
    children:
      - name: Hall
        transform: {}
        children:
          - {name: Room, transform: {}, prefab: room.prefab.yaml}
          - {name: North, transform: {position: [0, 0, -4]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#8fa9ad"}}, Right: {mesh: {color: "#8fa9ad"}}, Top: {mesh: {color: "#8fa9ad"}}}}}
          - {name: South, transform: {position: [0, 0, 4], rotation: [0, 180, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#8fa9ad"}}, Right: {mesh: {color: "#8fa9ad"}}, Top: {mesh: {color: "#8fa9ad"}}}}}
          - {name: West, transform: {position: [-4, 0, 0], rotation: [0, 90, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#8fa9ad"}}, Right: {mesh: {color: "#8fa9ad"}}, Top: {mesh: {color: "#8fa9ad"}}}}}
          - {name: East, transform: {position: [4, 0, 0], rotation: [0, -90, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#8fa9ad"}}, Right: {mesh: {color: "#8fa9ad"}}, Top: {mesh: {color: "#8fa9ad"}}}}}
          - {name: Topiary, transform: {position: [-3.1, 0, -3.1]}, prefab: topiary.prefab.yaml}
          - {name: Topiary, transform: {position: [3.1, 0, -3.1]}, prefab: topiary.prefab.yaml}
          - {name: Topiary, transform: {position: [-3.1, 0, 3.1]}, prefab: topiary.prefab.yaml}
          - {name: Topiary, transform: {position: [3.1, 0, 3.1]}, prefab: topiary.prefab.yaml}
          - name: Sculpture
            transform: {position: [0, 0, -0.4]}
            children:
              - {name: Dais, transform: {position: [0, 0.3, 0], scale: [1.5, 0.6, 1.5]}, mesh: {source: "builtin:cylinder", material: {color: "#d8d2c4", roughness: 0.4}}, body: static}
              - {name: Stand, transform: {position: [0, 0.7, 0], scale: [0.4, 0.3, 0.4]}, mesh: {source: "builtin:cone", material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
              - name: Turntable
                transform: {position: [0, 1.55, 0]}
                tween: {rotation: [0, 360, 0], seconds: 24, loop: true}
                children:
                  - {name: Ring, transform: {rotation: [90, 0, 0], scale: 1.45}, mesh: {source: "builtin:torus", material: {color: "#e0b866", metallic: 1, roughness: 0.28}}, body: kinematic}
                  - {name: Core, transform: {scale: 0.48}, mesh: {source: "builtin:sphere", material: {color: "#f0f0f0", metallic: 1, roughness: 0.05}}, body: kinematic}
      - name: Yellow room
        transform: {position: [-8, 0, 0]}
        children:
          - {name: Room, transform: {}, prefab: room.prefab.yaml}
          - {name: North, transform: {position: [0, 0, -4]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#d6b060"}}, Right: {mesh: {color: "#d6b060"}}, Top: {mesh: {color: "#d6b060"}}}}}
          - {name: South, transform: {position: [0, 0, 4], rotation: [0, 180, 0]}, prefab: {source: wall.prefab.yaml, overrides: {Plaster: {mesh: {color: "#d6b060"}}}}}
          - {name: Painting, transform: {position: [0, 0, 4], rotation: [0, 180, 0]}, prefab: {source: painting.prefab.yaml, overrides: {Canvas: {mesh: {material: {texture: arcs.jpg, roughness: 0.8}}}}}}
          - {name: West, transform: {position: [-4, 0, 0], rotation: [0, 90, 0]}, prefab: {source: window.prefab.yaml, overrides: {Left: {mesh: {color: "#d6b060"}}, Right: {mesh: {color: "#d6b060"}}, Top: {mesh: {color: "#d6b060"}}}}}
          - {name: East, transform: {position: [4, 0, 0], rotation: [0, -90, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#d6b060"}}, Right: {mesh: {color: "#d6b060"}}, Top: {mesh: {color: "#d6b060"}}}}}
          - {name: Plinth, transform: {position: [-2, 0, 1.5]}, prefab: plinth.prefab.yaml}
          - {name: Prize, transform: {position: [-2, 0, 1.5]}, prefab: gem.prefab.yaml}
          - {name: Bench, transform: {position: [1, 0, 2.2]}, prefab: bench.prefab.yaml}
      - name: Red room
        transform: {position: [8, 0, 0]}
        children:
          - {name: Room, transform: {}, prefab: room.prefab.yaml}
          - {name: North, transform: {position: [0, 0, -4]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#9c4238"}}, Right: {mesh: {color: "#9c4238"}}, Top: {mesh: {color: "#9c4238"}}}}}
          - {name: South, transform: {position: [0, 0, 4], rotation: [0, 180, 0]}, prefab: {source: window.prefab.yaml, overrides: {Left: {mesh: {color: "#9c4238"}}, Right: {mesh: {color: "#9c4238"}}, Top: {mesh: {color: "#9c4238"}}}}}
          - {name: West, transform: {position: [-4, 0, 0], rotation: [0, 90, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#9c4238"}}, Right: {mesh: {color: "#9c4238"}}, Top: {mesh: {color: "#9c4238"}}}}}
          - {name: East, transform: {position: [4, 0, 0], rotation: [0, -90, 0]}, prefab: {source: wall.prefab.yaml, overrides: {Plaster: {mesh: {color: "#9c4238"}}}}}
          - {name: Painting, transform: {position: [4, 0, 0], rotation: [0, -90, 0]}, prefab: painting.prefab.yaml}
          - {name: Bench, transform: {position: [1, 0, 0], rotation: [0, 90, 0]}, prefab: bench.prefab.yaml}
          - {name: Plinth, transform: {position: [2.8, 0, 2.8]}, prefab: plinth.prefab.yaml}
          - {name: Sculpture, transform: {position: [2.8, 1.35, 2.8], scale: 0.6}, mesh: {source: "builtin:sphere", material: {color: "#f0f0f0", metallic: 1, roughness: 0.05}}, body: static}
          - {name: Plinth, transform: {position: [2.8, 0, -2.8]}, prefab: plinth.prefab.yaml}
          - {name: Sculpture, transform: {position: [2.8, 1.35, -2.8], scale: 0.6}, mesh: {source: "builtin:sphere", material: {color: "#e0b866", metallic: 1, roughness: 0.28}}, body: static}
      - name: Blue room
        transform: {position: [-8, 0, -8]}
        children:
          - {name: Room, transform: {}, prefab: room.prefab.yaml}
          - {name: North, transform: {position: [0, 0, -4]}, prefab: {source: wall.prefab.yaml, overrides: {Plaster: {mesh: {color: "#35587c"}}}}}
          - {name: Painting, transform: {position: [0, 0, -4]}, prefab: {source: painting.prefab.yaml, overrides: {Canvas: {mesh: {material: {texture: rings.jpg, roughness: 0.8}}}}}}
          - {name: South, transform: {position: [0, 0, 4], rotation: [0, 180, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#35587c"}}, Right: {mesh: {color: "#35587c"}}, Top: {mesh: {color: "#35587c"}}}}}
          - {name: West, transform: {position: [-4, 0, 0], rotation: [0, 90, 0]}, prefab: {source: window.prefab.yaml, overrides: {Left: {mesh: {color: "#35587c"}}, Right: {mesh: {color: "#35587c"}}, Top: {mesh: {color: "#35587c"}}}}}
          - {name: East, transform: {position: [4, 0, 0], rotation: [0, -90, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#35587c"}}, Right: {mesh: {color: "#35587c"}}, Top: {mesh: {color: "#35587c"}}}}}
          - {name: Plinth, transform: {position: [-1, 0, -1.5]}, prefab: plinth.prefab.yaml}
          - {name: Prize, transform: {position: [-1, 0, -1.5]}, prefab: gem.prefab.yaml}
          - {name: Topiary, transform: {position: [-3.1, 0, -3.1]}, prefab: topiary.prefab.yaml}
          - {name: Topiary, transform: {position: [3.1, 0, -3.1]}, prefab: topiary.prefab.yaml}
      - name: Long room
        transform: {position: [0, 0, -8]}
        children:
          - {name: Room, transform: {}, prefab: room.prefab.yaml}
          - {name: North, transform: {position: [0, 0, -4]}, prefab: {source: wall.prefab.yaml, overrides: {Plaster: {mesh: {color: "#74456a"}}}}}
          - {name: Painting, transform: {position: [0, 0, -4]}, prefab: painting.prefab.yaml}
          - {name: South, transform: {position: [0, 0, 4], rotation: [0, 180, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#74456a"}}, Right: {mesh: {color: "#74456a"}}, Top: {mesh: {color: "#74456a"}}}}}
          - {name: West, transform: {position: [-4, 0, 0], rotation: [0, 90, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#74456a"}}, Right: {mesh: {color: "#74456a"}}, Top: {mesh: {color: "#74456a"}}}}}
          - {name: East, transform: {position: [4, 0, 0], rotation: [0, -90, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#74456a"}}, Right: {mesh: {color: "#74456a"}}, Top: {mesh: {color: "#74456a"}}}}}
          - {name: Bench, transform: {position: [0, 0, -1.6]}, prefab: bench.prefab.yaml}
          - {name: Plinth, transform: {position: [-2.6, 0, -2.9]}, prefab: plinth.prefab.yaml}
          - {name: Sculpture, transform: {position: [-2.6, 1.35, -2.9], scale: 0.6}, mesh: {source: "builtin:sphere", material: {color: "#e0b866", metallic: 1, roughness: 0.28}}, body: static}
          - {name: Plinth, transform: {position: [2.6, 0, -2.9]}, prefab: plinth.prefab.yaml}
          - {name: Sculpture, transform: {position: [2.6, 1.35, -2.9], scale: 0.6}, mesh: {source: "builtin:sphere", material: {color: "#f0f0f0", metallic: 1, roughness: 0.05}}, body: static}
      - name: Green room
        transform: {position: [8, 0, -8]}
        children:
          - {name: Room, transform: {}, prefab: room.prefab.yaml}
          - {name: North, transform: {position: [0, 0, -4]}, prefab: {source: window.prefab.yaml, overrides: {Left: {mesh: {color: "#3f7462"}}, Right: {mesh: {color: "#3f7462"}}, Top: {mesh: {color: "#3f7462"}}}}}
          - {name: South, transform: {position: [0, 0, 4], rotation: [0, 180, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#3f7462"}}, Right: {mesh: {color: "#3f7462"}}, Top: {mesh: {color: "#3f7462"}}}}}
          - {name: West, transform: {position: [-4, 0, 0], rotation: [0, 90, 0]}, prefab: {source: doorway.prefab.yaml, overrides: {Left: {mesh: {color: "#3f7462"}}, Right: {mesh: {color: "#3f7462"}}, Top: {mesh: {color: "#3f7462"}}}}}
          - {name: East, transform: {position: [4, 0, 0], rotation: [0, -90, 0]}, prefab: {source: wall.prefab.yaml, overrides: {Plaster: {mesh: {color: "#3f7462"}}}}}
          - {name: Painting, transform: {position: [4, 0, 0], rotation: [0, -90, 0]}, prefab: {source: painting.prefab.yaml, overrides: {Canvas: {mesh: {material: {texture: arcs.jpg, roughness: 0.8}}}}}}
          - {name: Plinth, transform: {position: [1.8, 0, -1.2]}, prefab: plinth.prefab.yaml}
          - {name: Prize, transform: {position: [1.8, 0, -1.2]}, prefab: gem.prefab.yaml}
          - {name: Topiary, transform: {position: [3.1, 0, 3.1]}, prefab: topiary.prefab.yaml}
          - {name: Topiary, transform: {position: [-3.1, 0, -3.1]}, prefab: topiary.prefab.yaml}
      - {name: Doors, transform: {position: [0, 0, -4]}, prefab: doors.prefab.yaml}
      - {name: Doors, transform: {position: [-8, 0, -4]}, prefab: doors.prefab.yaml}
      - {name: Doors, transform: {position: [8, 0, -4]}, prefab: doors.prefab.yaml}
      - {name: Doors, transform: {position: [-4, 0, 0], rotation: [0, 90, 0]}, prefab: doors.prefab.yaml}
      - {name: Doors, transform: {position: [4, 0, 0], rotation: [0, 90, 0]}, prefab: doors.prefab.yaml}
      - {name: Doors, transform: {position: [-4, 0, -8], rotation: [0, 90, 0]}, prefab: doors.prefab.yaml}
      - {name: Doors, transform: {position: [4, 0, -8], rotation: [0, 90, 0]}, prefab: doors.prefab.yaml}
      - {name: Front doors, transform: {position: [0, 0, 4]}, prefab: {source: doors.prefab.yaml, overrides: {Left: {body: {type: static}}, Right: {body: {type: static}}}}}
      - name: Exit sign
        transform: {position: [0, 3.35, 3.8], rotation: [0, 180, 0]}
        children:
          - {name: Case, transform: {scale: [0.9, 0.38, 0.1]}, mesh: {material: {color: "#0a3018", emissive: "#12a850"}}}
          - {name: Letters, transform: {position: [0, 0, 0.06]}, text3d: {text: EXIT, size: 0.28}}
      - {name: Street, transform: {position: [0, 1, 6.5]}, body: {type: trigger, size: [12, 3, 2]}}
  - name: Sentries
    transform: {}
    children:
      - {name: Post, transform: {position: [-9, 0, -1.5], rotation: [0, -90, 0]}, prefab: {source: sentry.prefab.yaml, overrides: {Sentry: {scripts: [{path: museum.py, properties: {alarm: 1}}]}}}}
      - {name: Post, transform: {position: [0, 0, -7.5], rotation: [0, 180, 0]}, prefab: {source: sentry.prefab.yaml, overrides: {Sentry: {scripts: [{path: museum.py, properties: {alarm: 1}}]}}}}
      - {name: Post, transform: {position: [7, 0, 1.5], rotation: [0, 90, 0]}, prefab: {source: sentry.prefab.yaml, overrides: {Sentry: {scripts: [{path: museum.py, properties: {alarm: 2}}]}}}}
      - {name: Post, transform: {position: [-7, 0, -7], rotation: [0, 180, 0]}, prefab: {source: sentry.prefab.yaml, overrides: {Sentry: {scripts: [{path: museum.py, properties: {alarm: 2}}]}}}}
      - {name: Post, transform: {position: [8, 0, -9], rotation: [0, 90, 0]}, prefab: {source: sentry.prefab.yaml, overrides: {Sentry: {scripts: [{path: museum.py, properties: {alarm: 3}}]}}}}
      - {name: Post, transform: {position: [9.8, 0, -6], rotation: [0, 90, 0]}, prefab: {source: sentry.prefab.yaml, overrides: {Sentry: {scripts: [{path: museum.py, properties: {alarm: 3}}]}}}}
  - name: Player
    transform: {position: [-1.3, 1.62, 3.2], rotation: [3, -8, 0]}
    camera: {fov: 62, near: 0.05, pipeline: realistic, effects: [bloom]}
    first_person: {speed: 4, jump_height: 0.7}
    scripts: [{path: museum.py, class: Player}]
    children:
      - name: Hands
        transform: {}
        camera: {layers: [gun], fov: 45, near: 0.05}
        children:
          - name: Gun
            transform: {position: [0.26, -0.235, -0.7], rotation: [3, 4, 0]}
            children:
              - {name: Receiver, transform: {scale: [0.05, 0.07, 0.26]}, mesh: {layer: gun, material: {color: "#3a4048", metallic: 0.6, roughness: 0.35}}}
              - {name: Side plate, transform: {position: [-0.026, 0, -0.01], scale: [0.004, 0.035, 0.2]}, mesh: {layer: gun, material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
              - {name: Barrel, transform: {position: [0, 0.01, -0.24], rotation: [90, 0, 0], scale: [0.03, 0.26, 0.03]}, mesh: {source: "builtin:cylinder", layer: gun, material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
              - {name: Ring, transform: {position: [0, 0.01, -0.15], rotation: [90, 0, 0], scale: 0.055}, mesh: {source: "builtin:torus", layer: gun, material: {color: "#3a4048", metallic: 0.6, roughness: 0.35}}}
              - {name: Ring, transform: {position: [0, 0.01, -0.18], rotation: [90, 0, 0], scale: 0.055}, mesh: {source: "builtin:torus", layer: gun, material: {color: "#3a4048", metallic: 0.6, roughness: 0.35}}}
              - {name: Ring, transform: {position: [0, 0.01, -0.21], rotation: [90, 0, 0], scale: 0.055}, mesh: {source: "builtin:torus", layer: gun, material: {color: "#3a4048", metallic: 0.6, roughness: 0.35}}}
              - {name: Muzzle, transform: {position: [0, 0.01, -0.36], rotation: [90, 0, 0], scale: [0.044, 0.06, 0.044]}, mesh: {source: "builtin:cylinder", layer: gun, material: {color: "#3a4048", metallic: 0.6, roughness: 0.35}}}
              - {name: Grip, transform: {position: [0, -0.09, 0.09], rotation: [-18, 0, 0], scale: [0.044, 0.08, 0.062]}, mesh: {source: "builtin:capsule", layer: gun, material: {color: "#4e2e1c", roughness: 0.4}}}
              - {name: Collar, transform: {position: [0, 0.04, -0.02], scale: [0.035, 0.03, 0.035]}, mesh: {source: "builtin:cylinder", layer: gun, material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
              - {name: Tank, transform: {position: [0, 0.078, 0], rotation: [90, 0, 0], scale: [0.062, 0.07, 0.062]}, mesh: {source: "builtin:capsule", layer: gun, color: "#ff2d87", material: {roughness: 0.15}}}
              - {name: Strap, transform: {position: [0, 0.078, -0.03], rotation: [90, 0, 0], scale: [0.066, 0.012, 0.066]}, mesh: {source: "builtin:cylinder", layer: gun, material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
              - {name: Strap, transform: {position: [0, 0.078, 0.03], rotation: [90, 0, 0], scale: [0.066, 0.012, 0.066]}, mesh: {source: "builtin:cylinder", layer: gun, material: {color: "#e0b866", metallic: 1, roughness: 0.28}}}
  - {name: Theme, transform: {}, theme: {accent: "#e0b866", panel_color: "#14161cee", radius: 6, reference_size: [1280, 720]}}
  - name: Hud
    transform: {}
    panel: {color: "#00000000", width: 100%, height: 100%, padding: 24, margin: 0}
    children:
      - {name: Flash, transform: {}, picture: {color: "#e01808", width: 100vw, height: 100vh, opacity: 0}}
      - {name: Crosshair, transform: {}, panel: {solid: false, color: white, width: 8, height: 8, padding: 0, radius: 4, border: 1, border_color: "#000000a0"}}
      - name: Status
        transform: {}
        panel: {anchor: bottom_left, layout: column, padding: 14, gap: 8}
        children:
          - {name: Goal, transform: {}, text: {text: "", size: 22, anchor: left}}
          - {name: Health, transform: {}, progress_bar: {value: 100, max: 100, width: 280, height: 12, color: "#ff5a6e"}}
  - name: Menu
    transform: {visible: false}
    panel: {anchor: left, margin: 0, height: 100%, width: 480, radius: 0, border: 0}
    scripts: [{path: museum.py, class: Menu}]
    children:
      - name: Main
        transform: {}
        panel: {color: "#00000000", layout: column}
        children:
          - {name: Heading, transform: {}, text: {text: "After Hours", size: 64, bold: true, color: "#e0b866"}}
          - {name: Story, transform: {}, text: {text: "Take the museum's three gems, and get out.\nThree splashes of paint stop a sentry.\n", size: 20}}
          - {name: Play, transform: {}, button: {text: Play, width: 300, autofocus: true}}
          - {name: Save, transform: {}, button: {text: Save, width: 300}}
          - {name: Load, transform: {}, button: {text: Load, width: 300}}
          - {name: Restart, transform: {}, button: {text: Restart, width: 300}}
          - {name: Options, transform: {}, button: {text: Options, width: 300}}
          - {name: Quit, transform: {}, button: {text: Quit, width: 300}}
          - {name: Keys, transform: {}, text: {text: "\nW A S D and the mouse. Click to shoot.\nEscape pauses, F5 saves, F9 loads.", size: 17, color: "#ffffffa0"}}
      - name: Settings
        transform: {}
        enabled: false
        panel: {color: "#00000000", layout: column, gap: 28}
        children:
          - {name: Title, transform: {}, text: {text: "Options", size: 48, bold: true, color: "#e0b866"}}
          - name: Controls
            transform: {}
            panel: {color: "#00000000", layout: grid, columns: 2, gap: 18, padding: 0}
            children:
              - {name: Label, transform: {}, text: {text: "Graphics", anchor: left, size: 22}}
              - {name: pipeline, transform: {}, dropdown: {options: [realistic, forward], value: realistic, width: 200}}
              - {name: Label, transform: {}, text: {text: "Fullscreen", anchor: left, size: 22}}
              - {name: fullscreen, transform: {}, checkbox: {anchor: left}}
              - {name: Label, transform: {}, text: {text: "Field of view", anchor: left, size: 22}}
              - {name: fov, transform: {}, slider: {value: 62, min: 45, max: 90, step: 1, width: 200}}
              - {name: Label, transform: {}, text: {text: "Sensitivity", anchor: left, size: 22}}
              - {name: sensitivity, transform: {}, slider: {value: 0.12, min: 0.02, max: 0.4, width: 200}}
              - {name: Label, transform: {}, text: {text: "Invert look", anchor: left, size: 22}}
              - {name: invert, transform: {}, checkbox: {anchor: left}}
              - {name: Label, transform: {}, text: {text: "Music", anchor: left, size: 22}}
              - {name: music, transform: {}, slider: {value: 0.5, width: 200}}
              - {name: Label, transform: {}, text: {text: "Sounds", anchor: left, size: 22}}
              - {name: effects, transform: {}, slider: {value: 1, width: 200}}
          - {name: Back, transform: {}, button: {text: Back, width: 300, autofocus: true}}
  - {name: Notice, transform: {}, text: {text: "", anchor: top, offset: [0, 60], size: 30, outline: 2}}
