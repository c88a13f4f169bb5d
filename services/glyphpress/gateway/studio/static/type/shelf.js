// The typefaces that the tabs offer to posters.

class Shelf extends EventTarget {
  typefaces = new Map();

  /** With no typeface, the place is emptied. */
  put(place, typeface) {
    if (typeface) this.typefaces.set(place, typeface);
    else this.typefaces.delete(place);
    this.dispatchEvent(new Event("change"));
  }

  use(place) {
    this.dispatchEvent(new CustomEvent("use", { detail: place }));
    location.hash = "/poster";
  }
}

export const shelf = new Shelf();
