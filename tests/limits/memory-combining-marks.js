for (let marks = "\u0301\u0323"; ; marks += marks) ("a" + marks).normalize("NFD");
