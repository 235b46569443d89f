import { Button, Loader } from '@mantine/core';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type Operator, SignedIn } from '../api/operator.ts';
import { askGateway } from '../api/rpc.ts';
import logo from './logo.svg';
import { Shell } from './shell.tsx';

/** Lets in a person who has signed in and holds a role, and tells anyone else why not. */
export function Entrance(): ReactNode {
  const me = useQuery({
    queryKey: ['me'],
    queryFn: () => askGateway('/auth/me') as Promise<Operator>,
    staleTime: 'static',
  });
  const signOut = useMutation({ mutationFn: () => askGateway('/auth/logout', { method: 'POST' }) });

  // An approver must never be shown a rounded amount.
  if (!('rawJSON' in JSON)) {
    return (
      <Notice title="This browser is too old">
        <p>It would round long numbers. Use Chrome 123, Firefox 135, Safari 18.4 or later.</p>
      </Notice>
    );
  }
  if (signOut.isSuccess) {
    return (
      <Notice title="You are signed out">
        <Button component="a" href="/auth/login">
          Sign in
        </Button>
      </Notice>
    );
  }
  if (signOut.error) return <Notice title="You are still signed in">{signOut.error.message}</Notice>;
  if (me.error) return <Notice title="The console cannot open">{me.error.message}</Notice>;
  if (!me.data) return <Loader className="waiting" role="status" aria-label="Loading" />;
  if (Object.keys(me.data.roles).length === 0) {
    return (
      <Notice title="You have no role here">
        <p>
          Ask whoever runs this bus to grant {me.data.name} one, under <code>operators.roles</code>.
        </p>
        <Button onClick={() => signOut.mutate()}>Sign out</Button>
      </Notice>
    );
  }
  return (
    <SignedIn value={me.data}>
      <Shell onSignOut={() => signOut.mutate()} />
    </SignedIn>
  );
}

function Notice({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="notice">
      <title>{`${title} · mcpbus`}</title>
      <img src={logo} alt="" width={48} height={48} />
      <h1>{title}</h1>
      {children}
    </main>
  );
}
