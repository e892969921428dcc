import { Body, Controller, HttpCode, Post } from '@nestjs/common';
import { ApiOperation } from '@nestjs/swagger';
import { Losses, LossQuestion } from '#checks';
import { ExactBody, Requires, Unaudited } from '#http-api';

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
