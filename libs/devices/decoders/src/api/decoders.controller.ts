import { Body, Controller, Inject } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { DECODER } from '#core/api';
import { Ask, ExactAnswer, Requires } from '#platform/http';
import { ResourceController } from '#platform/resources/web';
import { Decoders } from './decoders.js';
import { PreviewRequest, Previews } from './previews.js';

@Controller(DECODER.path)
export class DecodersController extends ResourceController(DECODER, Decoders, {
  create: "Create a decoder, which turns the messages of MQTT topics into devices' events",
  list: 'The decoders',
  get: 'A decoder, with its lag and dead letters',
  update: 'Replace a decoder. It goes on where it was',
  delete: 'Delete a decoder. Its events and devices stay',
}) {
  @Inject(Previews) private readonly previews!: Previews;

  @Ask('preview')
  @Requires('Manage')
  @ExactAnswer()
  @ApiOperation({ summary: 'Propose a decoder and a data set for a topic, or try a decoder on the latest messages' })
  preview(@Body({ schema: PreviewRequest }) request: PreviewRequest) {
    return this.previews.of(request);
  }
}
