import { Controller } from '@nestjs/common';
import { BRIDGE } from '#core/api';
import { ResourceController } from '#platform/resources/web';
import { Bridges } from './bridges.js';

@Controller(BRIDGE.path)
export class BridgesController extends ResourceController(BRIDGE, Bridges, {
  create: 'Create a bridge, which subscribes to another MQTT broker',
  list: 'The bridges',
  get: 'A bridge, with the state of its connection',
  update: 'Replace a bridge. Its sessions go on',
  delete: 'Delete a bridge. What it has brought stays',
}) {}
