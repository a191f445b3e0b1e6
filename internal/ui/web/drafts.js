// Forms whose fields outlast a change of view and a reload, until they are sent.

/** @import { Child, Params } from "./types.js" */
import { h } from "./dom.js";

/** @param {HTMLFormElement} form @returns {Params} */
const fieldsOf = (form) => Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));

export class Draft {
  /** @param {string} project @param {string} name @param {Params} initial */
  constructor(project, name, initial = {}) {
    this.key = `draft ${project} ${name}`;
    /** @type {Params} */
    this.fields = JSON.parse(sessionStorage.getItem(this.key) ?? "null") ?? initial;
  }

  /** @param {Params} fields */
  save(fields) {
    sessionStorage.setItem(this.key, JSON.stringify(fields));
  }

  /**
   * form empties, once it is sent, the controls that are marked data-once.
   * @param {string} selector
   * @param {(fields: Params) => Promise<boolean>} send
   * @param {Child[]} children
   */
  form(selector, send, ...children) {
    /** @param {SubmitEvent & {target: HTMLFormElement}} event */
    const onsubmit = async (event) => {
      event.preventDefault();
      const { target: form } = event;
      const sent = fieldsOf(form);
      if (!(await send(sent))) return;
      for (const marked of form.querySelectorAll("[data-once], select:has([data-once]:checked)")) {
        const control = /** @type {HTMLInputElement} */ (marked);
        if (control.type === "checkbox") control.checked = false;
        else if (control.name && control.value === sent[control.name]) control.value = ""; // unless more was typed meanwhile
      }
      this.save(fieldsOf(form));
    };
    /** @param {KeyboardEvent & {currentTarget: HTMLFormElement}} event */
    const onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
        event.preventDefault();
        event.currentTarget.requestSubmit();
      }
    };
    return h(
      selector,
      { key: this.key, onsubmit, onkeydown, oninput: (event) => this.save(fieldsOf(event.currentTarget)) },
      children,
    );
  }

  /** line is a field of one line. @param {string} name @param {string} label @param {object} props */
  line(name, label, props = {}) {
    return h("input.grow", {
      name,
      value: this.fields[name],
      placeholder: label,
      "aria-label": label,
      autocomplete: "off",
      required: true,
      "data-once": true,
      ...props,
    });
  }

  /** area is a field of several lines. @param {string} name @param {string} label @param {object} props */
  area(name, label, props = {}) {
    return h(
      "textarea",
      { name, rows: 2, placeholder: label, "aria-label": label, required: true, "data-once": true, ...props },
      this.fields[name],
    );
  }

  /** @param {string} name @param {Child} label @param {object} props */
  checkbox(name, label, props = {}) {
    return h(
      "label",
      {},
      h("input", { type: "checkbox", name, checked: name in this.fields, ...props }),
      h("span.clip", {}, label),
    );
  }
}
