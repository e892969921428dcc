import { Body, Controller } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { Ask, ExactBody, Requires } from '#platform/http';
import { Losses, LossQuestion } from './losses.js';

@Controller('api/losses')
export class LossesController {
  constructor(private readonly losses: Losses) {}

  @Ask()
  @Requires('Manage')
  @ExactBody()
  @ApiOperation({ summary: 'Count the stored rows and events that a deletion or a change would drop' })
  count(@Body({ schema: LossQuestion }) question: LossQuestion) {
    return this.losses.of(question);
  }
}
