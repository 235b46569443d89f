import { Controller, Get, Post, Query, Req, Res, UseFilters } from '@nestjs/common';
import escape from 'escape-html';
import type { FastifyReply, FastifyRequest } from 'fastify';
import * as oidc from 'openid-client';
import { ServiceContext } from '#service';
import { Refusal } from '../errors.ts';
import type { Issuer } from '../issuers/issuer.ts';
import { Issuers } from '../issuers/issuers.ts';
import { operatorOf, operatorSettings } from '../operators/roles.ts';
import { SealedCookies } from './cookies.ts';
import { ErrorPage, redirect, sendPage, textOf } from './page.ts';
import { Sessions } from './sessions.ts';

/** A sign-in that has left for the provider. */
interface Pending {
  issuer: string;
  state: string;
  verifier: string;
  next: string;
}

const PENDING = 'sign-in';
const PENDING_SECONDS = 600;
const LOCAL_PATH = /^\/(?![/\\])[!-~]{0,2000}$/;

/** Signs a person in from a browser, with the authorization-code flow. */
@Controller('auth')
@UseFilters(ErrorPage)
export class SignInController {
  constructor(
    private readonly context: ServiceContext,
    private readonly issuers: Issuers,
    private readonly cookies: SealedCookies,
    private readonly sessions: Sessions,
  ) {}

  /** Sets no cookie, because the browser may have come by another host name than the one that it will return to. */
  @Get('login')
  login(@Query('next') next: unknown, @Res() reply: FastifyReply): void {
    const choices = this.#signInIssuers;
    const startOf = ({ settings: { issuer } }: Issuer): string =>
      `${this.issuers.url}/auth/start?${new URLSearchParams({ issuer, next: textOf(next) }).toString()}`;
    if (choices.length === 0)
      throw new Refusal('Signing in from a browser is not set up: the issuer needs a `client`.');
    if (choices.length === 1) return redirect(reply, startOf(choices[0]!));
    const links = choices.map((one) => `<li><a href="${escape(startOf(one))}">${escape(one.settings.issuer)}</a></li>`);
    sendPage(reply, 'Sign in with', `<ul>${links.join('')}</ul>`);
  }

  @Get('start')
  async start(
    @Query('issuer') chosen: unknown,
    @Query('next') next: unknown,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const issuer = this.#issuerAt(chosen);
    const pending: Pending = {
      issuer: issuer.settings.issuer,
      state: oidc.randomState(),
      verifier: oidc.randomPKCECodeVerifier(),
      next: LOCAL_PATH.test(textOf(next)) ? textOf(next) : '/console',
    };
    const url = oidc.buildAuthorizationUrl(await issuer.client(), {
      ...issuer.parametersFor('api'),
      scope: issuer.signInScope,
      redirect_uri: `${this.issuers.url}/auth/callback`,
      state: pending.state,
      code_challenge: await oidc.calculatePKCECodeChallenge(pending.verifier),
      code_challenge_method: 'S256',
    });
    redirect(reply, url.href, await this.cookies.write(PENDING, pending, PENDING_SECONDS));
  }

  @Get('callback')
  async callback(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const pending = await this.cookies.read<Pending>(request.raw, PENDING);
    const answer = new URL(this.issuers.url + request.url);
    if (pending?.state !== answer.searchParams.get('state'))
      throw new Refusal('This sign-in did not begin in this browser, or took too long. Start again.');
    const issuer = this.#issuerAt(pending.issuer);
    const checks = { expectedState: pending.state, pkceCodeVerifier: pending.verifier };
    const { access_token } = await oidc
      .authorizationCodeGrant(await issuer.client(), answer, checks, issuer.parametersFor('api'))
      .catch((error: unknown) => {
        if (error instanceof oidc.AuthorizationResponseError)
          throw new Refusal('The identity provider did not sign you in.');
        return issuer.unavailable(error);
      });
    // The access token is read, and not the ID token, so that a person has the name here that agents' tokens give them.
    const { user } = (await this.issuers.accept(access_token, 'api')).identity;
    if (!user) throw new Refusal('The identity provider named no user.');
    redirect(reply, this.issuers.url + pending.next, [
      ...this.cookies.erase(PENDING),
      ...(await this.sessions.begin(user)),
    ]);
  }

  @Get('me')
  async me(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const user = await this.sessions.userOf(request.raw);
    void reply.header('cache-control', 'no-store');
    if (user)
      void reply.send(operatorOf({ user, subject: user.name }, this.context.config.get(operatorSettings).roles));
    else void reply.status(401).send({ code: 'unauthenticated', message: 'Sign in first.' });
  }

  @Post('logout')
  async logout(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    if (await this.sessions.userOf(request.raw)) void reply.header('set-cookie', this.sessions.end());
    void reply.status(204).send();
  }

  get #signInIssuers(): Issuer[] {
    return this.issuers.all.filter(({ settings, audiences }) => settings.client && audiences.api.length > 0);
  }

  #issuerAt(url: unknown): Issuer {
    const issuer = this.#signInIssuers.find(({ settings }) => settings.issuer === url);
    if (!issuer) throw new Refusal('That is not an identity provider to sign in with.');
    return issuer;
  }
}
