// Runs before a page's own scripts. Tells when the page is at rest and where it tried to go,
// and reads, scrolls and clicks it, open shadow roots included.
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
    if (stay && window === top && !sameDocument && address(url) !== address(location.href)) event.preventDefault();
  });

  // Text that ticks, such as a clock, is no change.
  const changes = new MutationObserver((records) => {
    if (records.some(({ addedNodes }) => [...addedNodes].some((node) => node instanceof Element))) {
      lastChange = performance.now();
    }
  });
  const watch = (root) => (changes.observe(root, { childList: true, subtree: true }), root);
  watch(document);
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    return watch(attachShadow.call(this, options));
  };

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

  const elements = (root = document) =>
    [...root.querySelectorAll("*")].flatMap((one) => (one.shadowRoot ? [one, ...elements(one.shadowRoot)] : one));

  // The children that a reader sees: a host shows its shadow root, and a slot what was put into it.
  const shown = (nodes) =>
    [...nodes].flatMap((node) =>
      node instanceof HTMLSlotElement && node.getRootNode() !== document ? node.assignedNodes({ flatten: true }) : node,
    );
  const childrenOf = ({ shadowRoot, childNodes }) =>
    shadowRoot
      ? shown([...shadowRoot.childNodes, ...[...childNodes].filter((node) => !node.assignedSlot)])
      : shown(childNodes);

  // XPath does not enter shadow roots, so it searches a flat copy.
  const find = (xpath) => {
    const originals = new Map();
    let searched = document;
    if (elements().some((one) => one.shadowRoot)) {
      searched = document.implementation.createHTMLDocument();
      const copy = (node) => {
        const twin = searched.importNode(node);
        originals.set(twin, node);
        for (const child of childrenOf(node)) twin.appendChild(copy(child));
        return twin;
      };
      searched.documentElement.replaceWith(copy(document.documentElement));
    }
    const found = searched.evaluate(xpath, searched, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    const nodes = Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index));
    return nodes.map((node) => originals.get(node) ?? node);
  };

  const isVisible = (element) => {
    const { width, height } = element.getBoundingClientRect();
    return width > 0 && height > 0 && element.checkVisibility({ visibilityProperty: true });
  };

  // A list that reuses its elements moves them about, and leaves them in any order.
  // Those that it has no use for still hold rows, and are hidden or parked far above it.
  const isShuffled = ({ children }) =>
    children.length > 2 &&
    [...children].filter((one) => one.style?.transform || one.style?.top).length >= children.length - 1 &&
    getComputedStyle(children[1]).position === "absolute";
  const byPlace = (parent) => {
    const across = getComputedStyle(parent).direction === "rtl" ? -1 : 1;
    const start = parent.getBoundingClientRect().top - parent.scrollTop;
    return [...parent.children]
      .map((child) => [child, child.getBoundingClientRect()])
      .filter(([child, { bottom }]) => child.checkVisibility() && bottom > start - 1000)
      .sort(([, a], [, b]) => a.top - b.top || across * (a.left - b.left))
      .map(([child]) => child);
  };

  const frameNumbers = new WeakMap();
  const escape = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

  // As outerHTML, with shadow roots in their hosts and a mark after each frame for its content.
  const serialize = (inViewOrder) => {
    const isFrame = window !== top;
    const all = elements();
    const shuffled = new Set(inViewOrder ? all.filter(isShuffled) : []);
    const opened = new Set();
    for (let one of all) {
      const hasAddress = isFrame && (one.hasAttribute("href") || one.matches("img[src]"));
      if (one.shadowRoot || one.localName === "slot" || shuffled.has(one) || frameNumbers.has(one) || hasAddress) {
        for (; one && !opened.has(one); one = one.parentNode ?? one.host) opened.add(one);
      }
    }
    const attribute = ({ name, value }) => {
      const isRelative = isFrame && /^(href|src)$/.test(name) && URL.canParse(value, document.baseURI);
      return ` ${name}="${escape(isRelative ? new URL(value, document.baseURI).href : value)}"`;
    };
    const inside = (node) => (shuffled.has(node) ? byPlace(node) : childrenOf(node)).map(write).join("");
    const write = (node) => {
      if (!(node instanceof Element)) return node instanceof Text ? escape(node.data) : "";
      if (frameNumbers.has(node)) return `${node.outerHTML}<!--hotspider-frame ${frameNumbers.get(node)}-->`;
      if (!opened.has(node)) return node.outerHTML;
      const tag = node.localName === "frameset" ? "div" : node.localName; // a frameset can hold no text
      return `<${tag}${[...node.attributes].map(attribute).join("")}>${inside(node)}</${tag}>`;
    };
    if (isFrame) return document.body ? `<div data-frame="${escape(location.href)}">${inside(document.body)}</div>` : "";
    return `<!doctype html>${document.documentElement ? write(document.documentElement) : ""}`;
  };

  const isScroller = (box) =>
    box.scrollHeight > box.clientHeight + 50 &&
    box.clientHeight > 0 &&
    /auto|scroll/.test(getComputedStyle(box).overflowY);
  const scrollers = () => [...new Set([document.scrollingElement ?? [], elements().filter(isScroller)].flat())];
  const bottomOf = (box) => box.scrollHeight - box.clientHeight;
  const move = (box, top) => box.scrollTo({ top, behavior: "instant" });
  // The page hears of a scroll with the next frame. A frame that is out of sight is given none.
  const heard = () =>
    new Promise((done) => (requestAnimationFrame(() => requestAnimationFrame(done)), window !== top && start(done, 100)));
  let journeys = [];
  let buttons = [];

  const GOES_TO = /(?:location(?:\.href)?\s*=|(?:location\.(?:assign|replace)|\bopen)\s*\()\s*(["'])(.+?)\1\s*(?:[;,)}]|$)/g;

  const observer = {
    quietSeconds: () =>
      document.readyState === "loading" || timers.size || willRefresh() ? 0 : (performance.now() - lastChange) / 1000,
    expectChange() {
      lastChange = performance.now();
      horizon = lastChange + SOON_MS;
    },
    size: () => [elements().length, ...scrollers().map((box) => box.scrollHeight)],
    matches: (xpath) => find(xpath).length > 0,
    buttons(xpath) {
      const isOff = (one) => one.closest(":disabled, [aria-disabled=true], .disabled");
      buttons = find(xpath).filter((one) => one instanceof Element && isVisible(one) && !isOff(one));
      return buttons
        .map((one) => one.closest("a, button") ?? one)
        .map((one) => [
          Object.fromEntries([...one.attributes].map(({ name, value }) => [name, value])),
          one.textContent.trim().slice(0, 100),
          one instanceof HTMLAnchorElement && one.protocol.startsWith("http") ? one.href : location.href,
        ]);
    },
    // Unlike the mouse, an event reaches a button that lies under a cookie banner.
    click: (index) =>
      buttons[index]?.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true })),
    isAtBottom: () => scrollers().every((box) => box.scrollTop >= bottomOf(box) - 2),
    aimAtBottom() {
      journeys = scrollers().map((box) => ({ box, goal: bottomOf(box), kept: box.scrollTop }));
    },
    // Go down by a little less than a screen, and say whether there is further to go.
    async scrollOn() {
      const further = journeys.filter(({ box, goal }) => {
        const from = box.scrollTop;
        move(box, from + 0.9 * Math.min(box.clientHeight, innerHeight));
        return box.scrollTop > from && box.scrollTop < Math.min(goal, bottomOf(box)) - 1;
      });
      await heard();
      return further.length > 0;
    },
    keepPlace: () => journeys.forEach((journey) => (journey.kept = journey.box.scrollTop)),
    scrollBack: () => (journeys.forEach(({ box, kept }) => move(box, kept)), observer.expectChange(), heard()),
    scrollToTop: () => (scrollers().forEach((box) => move(box, 0)), observer.expectChange(), heard()),
    number: (frame, number) => (frameNumbers.set(frame, number), isVisible(frame)),
    html: (most, inViewOrder) => serialize(inViewOrder).slice(0, most),
    navigations() {
      for (const element of elements().filter((one) => one.matches("[onclick], a[href^='javascript:']"))) {
        const code = element.getAttribute("onclick") ?? element.getAttribute("href");
        for (const match of code.matchAll(GOES_TO)) note(match[2]);
      }
      return [...navigations];
    },
  };
  Object.defineProperty(window, "__hotspider", { value: observer });
}
