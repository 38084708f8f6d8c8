<!-- `forward`, to which the feature `realistic` adds ray-traced light and temporal anti-aliasing. -->
<Pipeline name="realistic" colorSpace="linear" samples="4">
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
