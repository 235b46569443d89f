import { Module } from '@nestjs/common';
import type { Section } from '#service';
import { Authenticator } from './authenticator.ts';
import { ConsentController } from './browser/consent.controller.ts';
import { SealedCookies, SESSION_KEY } from './browser/cookies.ts';
import { Sessions } from './browser/sessions.ts';
import { SignInController } from './browser/sign-in.controller.ts';
import { Challenges } from './challenges.ts';
import { TokenExchange } from './exchange.ts';
import { Fabrics } from './fabrics.ts';
import { Issuers } from './issuers/issuers.ts';
import { identitySettings } from './issuers/settings.ts';
import { KeySetController } from './key-set.controller.ts';
import { MetadataController } from './metadata.controller.ts';
import { operatorSettings } from './operators/roles.ts';
import { Certificates } from './possession/certificates.ts';
import { Dpop } from './possession/dpop.ts';
import { Nonces } from './possession/nonces.ts';
import { Possession } from './possession/possession.ts';
import { RevokedUsers } from './revoked-users.ts';

export { type Agent, Authenticator } from './authenticator.ts';
export { AuthenticationError } from './errors.ts';

export const authSettings: Section[] = [identitySettings, operatorSettings];
export const authKeys: string[] = [SESSION_KEY];

@Module({
  controllers: [MetadataController, KeySetController, SignInController, ConsentController],
  providers: [
    Authenticator,
    Challenges,
    Issuers,
    Possession,
    Dpop,
    Nonces,
    Certificates,
    Sessions,
    SealedCookies,
    TokenExchange,
    Fabrics,
    RevokedUsers,
  ],
  exports: [Authenticator],
})
export class AuthModule {}
