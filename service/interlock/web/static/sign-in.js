import { ApiError, signIn } from "./api.js";
import { h } from "./dom.js";
import { sentence } from "./format.js";

const LINK = "#sign-in=";

export function hasLink() {
  return location.hash.startsWith(LINK);
}

/** Spends the link in the address bar, if there is one, and returns what went wrong. */
export async function spendLink() {
  if (!hasLink()) return "";
  const code = location.hash.slice(LINK.length);
  history.replaceState(null, "", "#/");
  try {
    await signIn({ code });
    return "";
  } catch (error) {
    const isSpent = error instanceof ApiError && error.status === 401;
    return isSpent ? "That link has been used or has expired." : sentence(error);
  }
}

/** @param {string} complaint */
export function signInPage(complaint) {
  const problem = h("p", { class: "problem", role: "alert" }, complaint);
  const token = h("input", { type: "password", required: "", autocomplete: "off", spellcheck: "false" });
  const form = h(
    "form",
    {},
    h("label", {}, "Or paste a reviewer token", token),
    h("button", { class: "primary" }, "Sign in"),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    signIn({ token: token.value }).then(
      () => {
        location.reload();
      },
      (/** @type {unknown} */ error) => {
        const isUnknown = error instanceof ApiError && error.status === 401;
        problem.textContent = isUnknown ? "That token is unknown or revoked." : sentence(error);
      },
    );
  });
  return h(
    "main",
    { class: "panel sign-in" },
    h("img", { src: "static/logo.svg", alt: "" }),
    h("h1", {}, "Sign in to Interlock"),
    h("p", { class: "quiet" }, "Open the link that the server printed, or get a fresh one:"),
    h("pre", { class: "command code" }, "interlock inbox"),
    form,
    problem,
  );
}
