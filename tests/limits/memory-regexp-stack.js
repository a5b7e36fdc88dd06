for (let text = "ab"; ; text += text) /^(?:(a)|(b))*c?$/.test(text);
