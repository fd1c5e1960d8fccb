// Runs before a page's own scripts. Tells when the page is at rest, and where it tried to go.
(stay) => {
  const SOON_MS = 3000;
  const MOST_NAVIGATIONS = 1000;
  const navigations = new Set();
  const timers = new Set();
  let lastChange = performance.now();
  let horizon = lastChange + SOON_MS;

  const note = (url) => {
    if (navigations.size < MOST_NAVIGATIONS && URL.canParse(url, document.baseURI)) {
      navigations.add(new URL(url, document.baseURI).href);
    }
  };
  const address = (url) => url.split("#")[0];

  window.open = (url) => (url && note(url), null);
  window.navigation?.addEventListener("navigate", (event) => {
    const { url, sameDocument } = event.destination;
    if (url !== location.href) note(url);
    // Refusing the request later would already have stopped this page's parser.
    if (stay && !sameDocument && address(url) !== address(location.href)) event.preventDefault();
  });

  // Text that ticks, such as a clock, is no change.
  new MutationObserver((records) => {
    if (records.some(({ addedNodes }) => [...addedNodes].some((node) => node instanceof Element))) {
      lastChange = performance.now();
    }
  }).observe(document, { childList: true, subtree: true });

  // A timer that is due soon may bring the content. Later ones, and chains of them, poll or animate.
  const { setTimeout: start, clearTimeout: clear } = window;
  let chain = 0;
  window.setTimeout = (action, delay, ...rest) => {
    const link = chain + 1;
    const run = () => {
      chain = link;
      try {
        action(...rest);
      } finally {
        chain = 0;
      }
    };
    const timer = start(action instanceof Function ? run : action, delay);
    if (link <= 3 && performance.now() + (Number(delay) || 0) < horizon) {
      timers.add(timer);
      start(() => timers.delete(timer) && (lastChange = performance.now()), delay);
    }
    return timer;
  };
  window.clearTimeout = (timer) => (timers.delete(timer), clear(timer));

  const willRefresh = () =>
    performance.now() < horizon + 500 &&
    parseFloat(document.querySelector("meta[http-equiv=refresh i]")?.content) * 1000 <= SOON_MS;

  const scrollers = () =>
    [...document.querySelectorAll("body, body *")].filter(
      (box) => box.scrollHeight > box.clientHeight + 50 && /auto|scroll/.test(getComputedStyle(box).overflowY),
    );

  const GOES_TO = /(?:location(?:\.href)?\s*=|(?:location\.(?:assign|replace)|\bopen)\s*\()\s*(["'])(.+?)\1\s*(?:[;,)}]|$)/g;

  const observer = {
    quietSeconds: () =>
      document.readyState === "loading" || timers.size || willRefresh() ? 0 : (performance.now() - lastChange) / 1000,
    expectChange() {
      lastChange = performance.now();
      horizon = lastChange + SOON_MS;
    },
    // A list that recycles its rows keeps their number, but grows taller.
    size: () => [document.querySelectorAll("*").length, document.documentElement.scrollHeight],
    async scroll() {
      for (const box of [document.scrollingElement, ...scrollers()]) {
        box?.scrollTo({ top: box.scrollHeight, behavior: "instant" });
      }
      // The page hears of it with the next frame.
      await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    },
    html: (most) => `<!doctype html>${document.documentElement?.outerHTML ?? ""}`.slice(0, most),
    navigations() {
      for (const element of document.querySelectorAll("[onclick], a[href^='javascript:']")) {
        const code = element.getAttribute("onclick") ?? element.getAttribute("href");
        for (const match of code.matchAll(GOES_TO)) note(match[2]);
      }
      return [...navigations];
    },
  };
  Object.defineProperty(window, "__hotspider", { value: observer });
}
