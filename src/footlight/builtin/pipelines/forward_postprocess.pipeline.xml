<!-- `forward`, with ambient occlusion, bloom and anti-aliasing after it. -->
<Pipeline name="forward_postprocess" colorSpace="linear" samples="4">
  <Setup>
    <Effect name="ssao"/>
    <Effect name="bloom"/>
    <Effect name="fxaa"/>
  </Setup>
  <CommandQueue>
    <Stage id="Shadows">
      <DrawShadows/>
    </Stage>
    <Stage id="Opaque">
      <ClearTarget depthBuf="true" colBuf0="true" background="true"/>
      <DrawGeometry context="OPAQUE"/>
    </Stage>
    <Stage id="Lights">
      <DrawGeometry context="AMBIENT"/>
      <DoForwardLightLoop context="LIGHTING"/>
      <DrawGeometry context="EMISSIVE"/>
      <DrawGeometry context="EMISSIVE_ADD"/>
    </Stage>
    <Stage id="Sky">
      <DrawSky/>
      <DrawGeometry context="STARFIELD"/>
    </Stage>
    <Stage id="Translucent">
      <DrawGeometry context="TRANSLUCENT"/>
    </Stage>
  </CommandQueue>
</Pipeline>
