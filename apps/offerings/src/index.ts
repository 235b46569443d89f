import { Module } from '@nestjs/common';
import type { ServiceDefinition } from '#service';
import { Offerings } from './offerings.ts';

@Module({ providers: [Offerings] })
class OfferingsModule {}

export const service: ServiceDefinition = { name: 'offerings', module: OfferingsModule };
