format: 1
environment:
  fog: {mode: linear, start: 60, end: 950}
entities:
  - {name: Sun, transform: {}, light: {type: directional, direction: [0.5, -0.68, -0.55], color: "#fff0d6", intensity: 1.25}}
  - name: Track
    transform: {}
    scripts: [track.py]
    terrain:
      heights: valley.png
      size: [512, 100, 512]
      layers:
        - {name: grass, color: "#66893a"}
        - {name: shore, color: "#c9b98c", height: [0, 6.8], blend: 0.05}
        - {name: rock, color: "#7d7b7a", slope: [31, 90], variation: 0.8}
        - {name: snow, color: "#eef2f8", height: [50, 100], blend: 0.15, variation: 0.3}
        - {name: verge, color: "#7c9443"}
        - {name: road, color: "#bf9866", variation: 0.4}
      scatter:
        - {source: "builtin:pine", layer: grass, height: [8, 34], density: 0.008, clumping: 0.45, scale: [0.8, 1.4], collider: 0.3, distance: 500}
        - {source: "builtin:tree", layer: grass, height: [7, 24], density: 0.003, scale: [1, 1.5], collider: 0.3, distance: 400, color: "#ffe9a0", seed: 1}
        - {source: "builtin:rock", layer: grass, density: 0.003, scale: [0.6, 2], align: 1, distance: 150, seed: 2}
        - {source: "builtin:grass", layer: verge, density: 1, scale: [1, 1.7], distance: 50}
  - {name: Lake, transform: {position: [0, 6, 0], scale: 400}, mesh: {source: "builtin:plane", cast_shadows: false, material: {color: "#1f86a8d8", roughness: 0.12}}}

  # The road runs through these in order.
  - name: Gates
    transform: {}
    children:
      - name: Finish
        transform: {position: [0, 13, 122], rotation: [0, -90, 0]}
        prefab:
          source: gate.prefab.yaml
          overrides:
            Banner: {mesh: {material: {color: white, emissive: black, texture: models/flag.png, filter: pixels}}, transform: {scale: [19.2, 2.4, 0.8]}}
            Words: {removed: true}
        children:
          - {name: Line, transform: {}, decal: {texture: models/flag.png, size: [14, 1.75]}}
      - {name: Gate 1, transform: {position: [95, 16, 105], rotation: [0, -59, 0]}, prefab: gate.prefab.yaml}
      - {name: Gate 2, transform: {position: [128, 13, 15], rotation: [0, 0, 0]}, prefab: gate.prefab.yaml}
      - {name: Gate 3, transform: {position: [112, 18, -98], rotation: [0, 39, 0]}, prefab: gate.prefab.yaml}
      - {name: Gate 4, transform: {position: [40, 16, -112], rotation: [0, 125, 0]}, prefab: gate.prefab.yaml}
      - {name: Gate 5, transform: {position: [-22, 11, -52], rotation: [0, 97, 0]}, prefab: gate.prefab.yaml}
      - {name: Gate 6, transform: {position: [-88, 17, -98], rotation: [0, 81, 0]}, prefab: gate.prefab.yaml}
      - {name: Gate 7, transform: {position: [-130, 15, -30], rotation: [0, 177, 0]}, prefab: gate.prefab.yaml}
      - {name: Gate 8, transform: {position: [-102, 13, 92], rotation: [0, -135, 0]}, prefab: gate.prefab.yaml}

  - {name: Red, transform: {position: [-9, 13.1, 119.5], rotation: [0, -90, 0]}, prefab: player.prefab.yaml}
  - name: Blue
    transform: {position: [-9, 13.1, 124.5], rotation: [0, -90, 0]}
    prefab:
      source: player.prefab.yaml
      overrides:
        Car: {sound: {pan: 0.5}, scripts: [{path: car.py, properties: {player: 2}}]}
        Car/Paint: {mesh: {color: "#1f7df0"}}
        Car/Marker: {mesh: {color: "#2a8cff"}}
        Arrow: {mesh: {color: "#2a8cff", layer: blue}}
        Eye: {camera: {viewport: [0, 0.5, 1, 0.5], layers: [default, blue]}}
        Eye/Card/Place: {text: {color: "#6db8ff"}}
        Eye/Keys/Text: {text: {text: "Arrows drive\nRight Shift slides\nBackspace recovers"}}

  - {name: Chart, transform: {position: [0, -80, 0], scale: 310}, mesh: {source: "builtin:plane", layer: map, material: {color: "#66893a"}}}
  - name: Map camera
    transform: {position: [0, 110, 0], rotation: [-90, 0, 0]}
    camera: {size: 310, layers: [map], pipeline: classic, output: {name: map, width: 256, height: 256}}
  - {name: Theme, theme: {reference_size: [1280, 720], accent: "#46598a", panel_color: "#161c2cd8"}}
  - {name: Divider, transform: {}, picture: {color: "#161c2c", width: 100%, height: 4}}
  - name: Map
    transform: {}
    panel: {anchor: right, color: "#161c2c", padding: 5, radius: 6}
    children:
      - {transform: {}, picture: {source: {name: map}, width: 170}}
  - name: Menu
    enabled: false
    transform: {}
    panel: {layout: column, gap: 12, padding: 30}
    children:
      - {name: Title, transform: {}, text: {text: Paused, size: 48, bold: true}}
      - name: Results
        enabled: false
        transform: {}
        panel: {color: "#00000000", layout: grid, columns: 4, gap: 18}
        children:
          - {transform: {}, text: {text: Place, size: 16}}
          - {transform: {}, text: {text: Car, size: 16}}
          - {transform: {}, text: {text: Time, size: 16}}
          - {transform: {}, text: {text: Best lap, size: 16}}
      - {name: Resume, transform: {}, button: {text: Resume, width: 260}}
      - {name: Restart, transform: {}, button: {text: New race, width: 260}}
      - {name: Quit, transform: {}, button: {text: Quit, width: 260}}
  - {name: Race, transform: {}, scripts: [race.py]}
