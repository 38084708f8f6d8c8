<!-- Screen-space ambient occlusion, from the depth buffer. -->
<Pipeline name="ssao" colorSpace="linear">
  <Setup>
    <RenderTarget id="occlusion" depthBuf="false" numColBufs="1" format="RGBA16F" scale="0.5"/>
  </Setup>
  <CommandQueue>
    <Stage id="Measure">
      <SwitchTarget target="occlusion"/>
      <BindBuffer sampler="depth" sourceRT="@previous" bufIndex="32"/>
      <DrawQuad material="effects/ssao.material.xml" context="MEASURE"/>
    </Stage>
    <Stage id="Darken">
      <SwitchTarget target=""/>
      <BindBuffer sampler="depth" sourceRT="@previous" bufIndex="32"/>
      <BindBuffer sampler="occlusion" sourceRT="occlusion" bufIndex="0"/>
      <BindBuffer sampler="picture" sourceRT="@previous" bufIndex="0"/>
      <DrawQuad material="effects/ssao.material.xml" context="DARKEN"/>
    </Stage>
  </CommandQueue>
</Pipeline>
