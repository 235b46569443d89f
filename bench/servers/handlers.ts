import { Injectable } from '@nestjs/common';
import { createFabric, Handler, type HandlerContext, type Json } from '#fabric';

@Injectable()
class Echo {
  @Handler('echo')
  echo({ message }: { message: string }, context: HandlerContext): Promise<Json> {
    return context.call('bench.rest', { message });
  }
}

/** A team's own fabric, whose one handler makes one REST call. */
export const service = createFabric({ providers: [Echo] });
