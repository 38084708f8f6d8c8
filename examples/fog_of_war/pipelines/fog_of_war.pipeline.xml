<!-- A post effect. FogOfWar is a map of the land from above: red is in sight, green explored.
     It is global, so another pipeline or effect (a minimap, say) can read it too. -->
<Pipeline name="fog_of_war" colorSpace="linear">
  <Setup>
    <GlobalRenderTarget id="FogOfWar" depthBuf="false" width="256" height="256"/>
  </Setup>
  <CommandQueue>
    <Stage id="Explore">
      <SwitchTarget target="FogOfWar"/>
      <DrawQuad material="materials/fog.material.json" context="FORGET"/>
      <DrawGeometry context="SIGHT"/>
    </Stage>
    <Stage id="Veil">
      <SwitchTarget target=""/>
      <BindBuffer sampler="picture" sourceRT="@previous" bufIndex="0"/>
      <BindBuffer sampler="depths" sourceRT="@previous" bufIndex="32"/>
      <BindBuffer sampler="known" sourceRT="FogOfWar" bufIndex="0"/>
      <DrawQuad material="materials/fog.material.json" context="VEIL"/>
    </Stage>
  </CommandQueue>
</Pipeline>
