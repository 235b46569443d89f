import { Module } from '@nestjs/common';
import type { Section } from '#service';
import { Authenticator } from './authenticator.ts';
import { Challenges } from './challenges.ts';
import { TokenExchange } from './exchange.ts';
import { Issuers } from './issuers/issuers.ts';
import { identitySettings } from './issuers/settings.ts';
import { MetadataController } from './metadata.controller.ts';
import { operatorSettings } from './operators/roles.ts';

export { type Agent, Authenticator } from './authenticator.ts';
export { AuthenticationError } from './errors.ts';

export const authSettings: Section[] = [identitySettings, operatorSettings];
export const authKeys: string[] = [];

@Module({
  controllers: [MetadataController],
  providers: [Authenticator, Challenges, Issuers, TokenExchange],
  exports: [Authenticator],
})
export class AuthModule {}
