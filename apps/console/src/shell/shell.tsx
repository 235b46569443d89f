import './shell.css';
import { Burger, Button, NavLink } from '@mantine/core';
import { type ReactNode, use, useEffect, useState } from 'react';
import { Link, Redirect, Route, Switch, useLocation } from 'wouter';
import { SignedIn, useMay } from '../api/operator.ts';
import { Empty, Page } from '../parts/page.tsx';
import { Visible } from '../parts/text.tsx';
import { Breakdown } from './breakdown.tsx';
import logo from './logo.svg';
import { MENU, type Place } from './places.tsx';

const PLACES = Object.values(MENU).flat();

export function Shell({ onSignOut }: { onSignOut: () => void }): ReactNode {
  const [path] = useLocation();
  const [menuIsOpen, setMenuIsOpen] = useState(false);
  const may = useMay();
  const isOpen = ({ needs }: Place): boolean => needs.some(may);
  useEffect(() => {
    scrollTo(0, 0);
  }, [path]);

  return (
    <div className="shell" data-menu-open={menuIsOpen || undefined}>
      <header>
        <Link href="/" className="brand">
          <img src={logo} alt="" width={28} height={28} /> mcpbus
        </Link>
        <Burger
          opened={menuIsOpen}
          onClick={() => setMenuIsOpen(!menuIsOpen)}
          size="sm"
          aria-label="Menu"
          aria-expanded={menuIsOpen}
        />
      </header>
      <nav aria-label="Pages" onClick={() => setMenuIsOpen(false)}>
        {Object.entries(MENU).map(([title, places]) => (
          <MenuGroup key={title} title={title} places={places.filter(isOpen)} path={path} />
        ))}
        <Account onSignOut={onSignOut} />
      </nav>
      <main>
        <Breakdown key={path}>
          <Routes home={PLACES.find(isOpen)!.path} />
        </Breakdown>
      </main>
    </div>
  );
}

function Routes({ home }: { home: string }): ReactNode {
  return (
    <Switch>
      <Route path="/">
        <Redirect to={home} replace />
      </Route>
      {PLACES.map(({ path, page: List }) => (
        <Route key={path} path={path}>
          <List />
        </Route>
      ))}
      {PLACES.flatMap(({ details = {} }) => Object.entries(details)).map(([path, Detail]) => (
        <Route key={`${path}/:id`} path={`${path}/:id`}>
          {/* The router's own parameter is half decoded. */}
          {() => <Detail id={decodeURIComponent(location.pathname.split('/')[3]!)} />}
        </Route>
      ))}
      <Route>
        <Page title="No such page">
          <Empty>Choose one from the menu.</Empty>
        </Page>
      </Route>
    </Switch>
  );
}

function MenuGroup({ title, places, path }: { title: string; places: Place[]; path: string }): ReactNode {
  if (places.length === 0) return null;
  return (
    <div role="group" aria-label={title}>
      <p className="caption" aria-hidden>
        {title}
      </p>
      {places.map((place) => {
        const isHere = [place.path, ...Object.keys(place.details ?? {})].some((start) => path.startsWith(start));
        return (
          <NavLink
            key={place.path}
            component={Link}
            href={place.path}
            label={place.label}
            leftSection={<place.icon size={18} stroke={1.7} aria-hidden />}
            aria-current={isHere ? 'page' : undefined}
          />
        );
      })}
    </div>
  );
}

function Account({ onSignOut }: { onSignOut: () => void }): ReactNode {
  const { name, roles } = use(SignedIn);
  const held = Object.entries(roles).map(([role, domains]) =>
    domains.includes('*') ? role : `${role} in ${domains.join(', ')}`,
  );
  return (
    <div className="account">
      <strong>
        <Visible>{name}</Visible>
      </strong>
      <small>{held.join(' · ')}</small>
      <Button variant="default" size="xs" onClick={onSignOut}>
        Sign out
      </Button>
    </div>
  );
}
