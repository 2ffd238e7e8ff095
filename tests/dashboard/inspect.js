// Runs in the page, beside axe-core. Each function gives a list of what is wrong.
window.inspect = (() => {
  const BY_THEME = ["color-contrast", "link-in-text-block"];
  const BY_WIDTH = ["scrollable-region-focusable", "target-size", "button-name", "link-name", "label", "select-name"];
  const TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];
  const visible = () => [...document.body.querySelectorAll("*")].filter((each) => each.checkVisibility());
  let onDesktop;

  async function findings(context, runOnly) {
    // A colour half-way through its transition is neither theme's.
    for (const animation of document.getAnimations()) animation.cancel();
    const { violations } = await axe.run(context, { runOnly, resultTypes: ["violations"], preload: false });
    return violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .map(({ id, nodes }) => `${id} (${nodes.length}): ${nodes[0].html.slice(0, 160)}`);
  }

  async function withDialogs(context, runOnly) {
    const found = await findings(context, runOnly);
    // A list has one for each row, all alike.
    for (const dialog of [...document.querySelectorAll("main dialog:not([open])")].slice(0, 3)) {
      dialog.showModal();
      if (dialog.checkVisibility()) found.push(...(await findings(dialog, runOnly)));
      dialog.close();
    }
    return found;
  }

  function sideways() {
    const { scrollWidth, clientWidth } = document.documentElement;
    return scrollWidth > clientWidth ? [`scrolls sideways to ${scrollWidth}`] : [];
  }

  return {
    async whole(context) {
      for (const details of document.querySelectorAll("details")) details.open = true;
      for (const panel of document.querySelectorAll("[role=tabpanel]")) panel.hidden = false;
      onDesktop = new Set(visible());
      return [...sideways(), ...(await withDialogs(context, TAGS))];
    },
    theme: (context) => withDialogs(context, BY_THEME),
    width: async (context) => [...sideways(), ...(await findings(context, BY_WIDTH))],
    async phoneOnly() {
      const fresh = visible().filter((each) => !onDesktop.has(each) && !each.closest(".topbar"));
      return fresh.length ? findings(fresh, BY_THEME) : [];
    },
  };
})();
