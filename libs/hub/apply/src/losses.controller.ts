import { Body, Controller, HttpCode, Post } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { ExactBody, Requires, Unaudited } from '#platform/http';
import { Losses, LossQuestion } from './losses.js';

@Controller('api/losses')
export class LossesController {
  constructor(private readonly losses: Losses) {}

  @Post()
  @Unaudited()
  @HttpCode(200)
  @Requires('Manage')
  @ExactBody()
  @ApiOperation({ summary: 'Count the stored rows and events that a deletion or a change would drop' })
  count(@Body({ schema: LossQuestion }) question: LossQuestion) {
    return this.losses.of(question);
  }
}
