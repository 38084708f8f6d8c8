# A car, the camera that chases it, and that camera's interface.
format: 1
entities:
  - name: Car
    id: 1
    transform: {}
    body: {type: dynamic, size: [1.9, 0.8, 3.8], center: [0, 0.8, 0], mass: 1000, friction: 0.1, bounce: 0.2}
    vehicle: {acceleration: 11, grip: 1.7, roll: 0.5}
    sound: {source: sounds/engine.wav, loop: true, volume: 0.2, pan: -0.5}
    scripts: [car.py]
    children:
      - {name: Paint, transform: {}, mesh: {source: models/paint.obj, color: "#f0452e", material: {roughness: 0.35}}}
      - {name: Trim, transform: {}, mesh: models/trim.obj}
      - {name: Wheel, transform: {position: [-0.9, 0.4, -1.2]}, mesh: models/wheel.obj, wheel: {}}
      - {name: Wheel, transform: {position: [0.9, 0.4, -1.2]}, mesh: models/wheel.obj, wheel: {}}
      - {name: Wheel, transform: {position: [-0.9, 0.4, 1.15]}, mesh: models/wheel.obj, wheel: {}}
      - {name: Wheel, transform: {position: [0.9, 0.4, 1.15]}, mesh: models/wheel.obj, wheel: {}}
      - {name: Skid, transform: {position: [-0.9, 0.1, 1.15]}, trail: &skid {facing: flat, lit: true, emitting: false, width: 0.34, lifetime: 40, color: "#3d2a1a", opacity: [0.5, 0.5, 0]}}
      - {name: Skid, transform: {position: [0.9, 0.1, 1.15]}, trail: *skid}
      - name: Dust
        transform: {position: [0, 0.25, 1.3]}
        particles: {source: "builtin:smoke", emitting: false, rate: 80, shape: box, extent: [2.2, 0.1, 0.4], lifetime: [0.6, 1.2], speed: [0.5, 1.6], size: [0.8, 1.3], growth: [1, 3.5], color: ["#ead8b470", "#f0e4cc00"]}
      - {name: Tyres, transform: {}, sound: {source: sounds/gravel.wav, loop: true, volume: 0}}
      # Only the map's camera has this layer. It is underground to be out of the way in the editor.
      - {name: Marker, transform: {position: [0, -25, 0], rotation: [-90, 0, 0], scale: [22, 30, 22]}, mesh: {source: "builtin:cone", layer: map, color: "#ff4a30", cast_shadows: false, material: {shading: unlit}}}
  # It hangs over the next gate, in a layer that only this player sees.
  - {name: Arrow, transform: {position: [0, 9.5, 0], rotation: [180, 0, 0], scale: 2.2}, mesh: {source: "builtin:cone", layer: red, color: "#ff4a30", cast_shadows: false, material: {shading: unlit}}}
  - name: Eye
    transform: {}
    camera: {fov: 46, near: 0.5, far: 700, viewport: [0, 0, 1, 0.5], layers: [default, red]}
    follow: {target: {entity: 1}, offset: [0, 3, 8.2], aim: [0, 2.3, 0], lag: 0.22}
    children:
      - name: Card
        transform: {}
        panel: {anchor: top_left, layout: row, gap: 16, padding: 10, width: 215, solid: false}
        children:
          - {name: Place, transform: {}, text: {text: 1st, size: 44, width: 84, bold: true, color: "#ff7a63"}}
          - transform: {}
            panel: {color: "#00000000", layout: column, gap: 0, padding: 0}
            children:
              - {name: Lap, transform: {}, text: {text: LAP 1 / 3, size: 17, anchor: left}}
              - {name: Time, transform: {}, text: {text: "0:00.00", size: 23, bold: true, anchor: left}}
      - {name: Speed, transform: {}, text: {text: "0", anchor: bottom_left, size: 46, bold: true, width: 90, align: right, outline: 2, offset: [0, 6]}}
      - {transform: {}, text: {text: km/h, anchor: bottom_left, size: 18, outline: 1.5, offset: [98, 0]}}
      - {name: Notice, transform: {}, text: {size: 72, bold: true, outline: 3, offset: [0, -70]}}
      - name: Keys
        transform: {}
        panel: {anchor: top_left, offset: [225, 0], padding: 10, solid: false}
        children:
          - {name: Text, transform: {}, text: {text: "WASD drive\nSpace slides\nR recovers", size: 17, align: left}}
